/* Calls back at a steady average rate, and less often where the work would take over a third of a processor. Samples
 * are weighed by the time that has passed, so a lower rate costs detail and leaves the totals alone. */
#pragma once

#include "collect/system/loop.h"

struct ticker {
    struct loop *loop;
    uint64_t period_ns;
    loop_callback *callback;
    void *context;

    uint64_t due, used_ns;
    bool running;
};

/* The caller fills the first group of fields. Also asks the scheduler to wake this thread promptly. */
void ticker_start(struct ticker *ticker, uint64_t first_delay_ns);
/* May be called from the callback, and on a zeroed struct. */
void ticker_stop(struct ticker *ticker);
/* The calling thread's CPU time in nanoseconds. */
uint64_t ticker_cpu_time(void);
