/* Finishes a read or write that a stop has cut short.
 *
 * To the kernel a stop looks like a signal, so a large write to a pipe or a socket, a recv with MSG_WAITALL, and a read
 * of /dev/zero or of random bytes return what they have moved so far. Such a call cannot be made again. The thread
 * could be sent back for the rest, but if collect died meanwhile it would return with the wrong count and registers. So
 * collect moves the rest itself and raises the call's result as it goes: between steps the thread holds a result that
 * is true. */
#pragma once

#include "collect/engines/ptrace/registers.h"

struct transfer;

/* NULL unless the call was cut short and can be finished; `left_short` is set where only the first holds. */
struct transfer *transfer_create(pid_t pid, pid_t tid, const struct registers *registers, bool *left_short);
void transfer_destroy(struct transfer *transfer);

/* Moves what can be moved without waiting, up to a limit. False once the call should return: it is complete, has met
 * an error, or a real signal has come. */
bool transfer_advance(struct transfer *transfer);
/* What to wait for before the next step, as poll events. -1 where there is no need to wait. */
int transfer_fd(const struct transfer *transfer, uint32_t *events);
