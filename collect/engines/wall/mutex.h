/* The holder of the pthread mutex on which a thread is blocked. glibc keeps its id in the mutex. */
#pragma once

#include "collect/engines/threads/thread_list.h"

/* Whether a thread in this call may be waiting for a mutex. */
bool mutex_may_be_awaited(const struct task_call *call);
/* NULL if the call is on something else, if the mutex is free just now, or if its holder is not in the list. */
struct thread *mutex_find_holder(const struct thread_list *list, const struct thread *waiter,
                                 const struct task_call *call);
