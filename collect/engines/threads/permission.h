/* Whether collect may look into a process, and what to tell the user where it may not. */
#pragma once

#include "collect/engines/threads/thread_list.h"

#define YAMA_PATH "/proc/sys/kernel/yama/ptrace_scope"

/* False, with the cause and the remedy as a short clause, unless each process of the target is open to collect. With
 * `by_ptrace`, the ptrace call must work too. */
bool permission_check(const struct target *target, bool by_ptrace, struct error *error);
/* After a failed reading or stop: marks the thread as gone, or warns once that its process cannot be sampled. */
void permission_note_failure(struct thread_list *list, struct thread *thread, int errno_value);
/* Warns once for the thread's process. */
void permission_warn(struct thread_list *list, struct thread *thread, const char *cause);
