/* The stack of a blocked thread, taken from /proc without waking it. */
#pragma once

#include "collect/engines/threads/stack.h"

enum sighting {
    SEEN_BLOCKED,
    SEEN_BRIEFLY_BLOCKED, /* it woke each time before its stack had been copied */
    SEEN_RUNNING,
    SEEN_ENDED,
    SEEN_NOTHING, /* errno says why */
};

struct wait {
    struct stack stack;
    const char *reason;
    struct task_call call;
    struct task_stat stat;
    struct task_clocks clocks; /* the thread is in this wait for as long as they stand still */
};

/* `wait` is valid only after SEEN_BLOCKED, and its clocks after SEEN_RUNNING and SEEN_ENDED too. `interrupted_call` is
 * the call in which the thread was last stopped, or NO_CALL. */
enum sighting blocked_look(struct thread_list *thread_list, struct thread *thread, const struct stack_event *event,
                           long interrupted_call, struct wait *wait);
