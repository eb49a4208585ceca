/* What a recording says of the scheduler, beside perf_event's switch records: the kernel's sums for each thread, and
 * when it was woken, where the tracepoint for that is allowed. */
#pragma once

#include "collect/engines/perf/sampler.h"
#include "collect/engines/threads/thread_list.h"
#include "formats/recording/tracepoint.h"

/* Zero it, then set `out`. */
struct schedule_log {
    struct buffer *out;
    bool has_wakings;
    struct perf_event_attr waking; /* the tracepoint */
    struct tracepoint_field woken;
};

/* The tracepoint's samples that this filter passes have the waker's stack, and not that of a thread which an interrupt
 * happened to meet: 24 is the kernel's TRACE_FLAG_HARDIRQ and TRACE_FLAG_SOFTIRQ. */
#define WAKING_BY_THREAD_FILTER "!(common_flags & 24)"

/* Sets `has_wakings`. Where it cannot, the error is a short clause. */
bool schedule_log_find_wakings(struct schedule_log *log, struct error *error);
/* The thread that a sample of `waking` wakes. One comes when a thread of the target wakes another. Some kernels also
 * give one when it is woken itself, by whomever. */
uint32_t schedule_log_woken(const struct schedule_log *log, const struct perf_sample_fields *sample);
void schedule_log_write_waking(const struct schedule_log *log, const struct perf_sample_fields *sample);
/* Writes what the thread's clocks have counted since `told`, and updates that. */
void schedule_log_write_clocks(const struct schedule_log *log, const struct thread *thread, struct task_clocks *told,
                               const struct task_clocks *clocks);
/* At each pause, and each end of one. */
void schedule_log_write_break(const struct schedule_log *log);
