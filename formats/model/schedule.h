/* How the scheduler treated one thread. A delay is a time in which it was able to run, but had no processor. */
#pragma once

#include <stdint.h>

/* Times are in nanoseconds. */
struct thread_schedule {
    uint32_t thread; /* a thread_id */
    uint64_t run, switches;
    uint64_t delays, delay_sum, delay_p99, delay_max;
    uint64_t max_start; /* when the longest delay began, on the timeline's clock */
    uint64_t averaged;  /* of the delays: those known only by a sum, which each got an equal share of */
    uint64_t missed;    /* delays of unknown length, which are in no other figure */
    uint64_t lost;      /* records that the recording lost, and that may have been this thread's */
};
