/* Has a thread finish a read or write that a stop has cut short.
 *
 * To the kernel a stop looks like a signal, so a large write to a pipe, a socket or a terminal, a recv with
 * MSG_WAITALL, and a read of /dev/zero or of random bytes return what they have moved so far. Many programs do not
 * expect that. So the thread is sent back to its own system call instruction for the rest:
 *
 *     write(fd, data, 1000)        = 300    cut short by the stop
 *     write(fd, data + 300, 700)   = 700    made by the thread, which stops again on its way out
 *                                  = 1000   what the program sees, with its other registers as they were
 *
 * collect moves no byte, opens none of the program's descriptors and writes none of its memory. It changes registers
 * only. Should collect die while they are changed, the program would get a wrong count, so for that time the kernel is
 * told to kill it with collect (PTRACE_O_EXITKILL). */
#pragma once

#include "collect/engines/ptrace/registers.h"

struct transfer;

/* For a thread in its stop. NULL unless the call was cut short and the thread is now on its way to finish it;
 * `left_short` is set where only the first holds. */
struct transfer *transfer_create(pid_t pid, pid_t tid, const struct registers *registers, bool *left_short);
void transfer_destroy(struct transfer *transfer);

/* As they were when the call was cut short. They describe the thread's stack until the transfer is over. */
const struct registers *transfer_registers(const struct transfer *transfer);
/* For each later stop of the thread, with waitid's status. True if it goes on. Otherwise it is still stopped, with the
 * true count as the call's result: the call is complete, or has met an error or a signal. */
bool transfer_serve(struct transfer *transfer, int status);
/* Makes the thread stop, to end the call with what has been moved. Repeat it until transfer_serve says false. */
void transfer_cancel(struct transfer *transfer);
