/* Samples faster while threads and processes are short-lived.
 *
 * The kernel starts each new thread at the beginning of a period, so one that ends sooner is never sampled. The pacer
 * follows the CPU time that passes for each thread that ends, and halves the period until several samples fit into it.
 * A thread keeps the period with which it was born, so the samples of one that lives on are thinned to the usual rate.
 *
 * PERF_EVENT_IOC_PERIOD changes when the opened event fires and what its heirs start with. But its own samples may go
 * on stating an earlier period, and the call does nothing once its thread has ended. So that event must stay with the
 * thread on which it was opened. The kernel swaps the events of a thread and its heir when it switches between them,
 * unless the thread has an anchor: an event that is not inherited. */
#pragma once

#include "formats/core/map.h"

struct pacer {
    uint64_t period; /* what the event should have now */
    uint64_t usual, shortest;
    double recent_exits, recent_ns, recent_lost_ns;
    uint64_t round_ns;
    struct map fast_ns; /* by thread: the time sampled at a shorter period */
};

void pacer_init(struct pacer *pacer, uint64_t usual_period, uint64_t shortest_period);
/* Accepts a zeroed struct. */
void pacer_deinit(struct pacer *pacer);
/* The weight of a sample that was taken at this period; 0 if it is to be left out. */
uint64_t pacer_weigh(struct pacer *pacer, uint32_t tid, uint64_t period);
void pacer_note_exit(struct pacer *pacer, uint32_t tid);
/* Call after each drain, with the samples lost since the last. Returns whether `period` has changed. */
bool pacer_end_round(struct pacer *pacer, uint64_t lost_samples);
