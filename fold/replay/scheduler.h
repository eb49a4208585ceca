/* Follows each thread on and off the processors, and sums up its run time and its delays. Starts zeroed.
 *
 *                woken            in              preempted         in            blocked
 *     ---asleep----|----delay-----|-----running-------|----delay----|---running------|---asleep---
 *
 * perf_event tells anyone of the switches, but only a tracepoint tells of a waking, and it may miss those that come
 * from outside the program. The kernel's sums for the thread give what the other delays came to between two readings.
 */
#pragma once

#include "fold/replay/processes.h"
#include "formats/model/sink.h"

struct scheduler {
    struct sink *sink;
    struct processes *processes;
    const struct recording *recording;
    /* The rest starts zeroed. */
    ARRAY(struct scheduled_thread *) threads;
    struct map latest_by_tid;
    struct map tracepoint_of_event; /* by index */
    struct arena arena;
    bool has_switch_tracepoint;
    uint64_t origin;     /* of --time */
    uint64_t since, now; /* no switch between these was left out on purpose */
};

void scheduler_deinit(struct scheduler *scheduler);
/* Passes over a record that says nothing of scheduling. `start` is the recording's first time, or 0. */
void scheduler_apply(struct scheduler *scheduler, const struct record *record, uint64_t start);
/* Hands each thread's figures to the sink, once the recording has ended. */
void scheduler_finish(struct scheduler *scheduler);
