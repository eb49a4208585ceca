/* The descriptors of one event, one for each place and CPU on which it is open, taken together. */
#pragma once

#include "collect/engines/perf/scope.h"
#include "collect/events/event.h"

/* Open the event with this read_format, and with FORMAT_LOST where the kernel has it. */
#define COUNTERS_FORMAT (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

/* The event was meant to count for `enabled_ns`, and had a counter for `running_ns` of that. */
struct counter_reading {
    uint64_t count, enabled_ns, running_ns, lost;
};

struct open_counter {
    int fd;
    size_t cpu; /* an index in the scope's list, if it was opened by CPU */
    /* A thread's event is enabled whenever the thread runs, even on a CPU that is another descriptor's. */
    bool repeats_enabled_time;
};

/* Starts zeroed. */
struct counters {
    ARRAY(struct open_counter) open;
    bool misses_cpus; /* a thread may run where none of them counts */
};

void counters_deinit(struct counters *counters);
/* Opens the event at a place of the scope: with `by_cpu` on each CPU that has it, and else on each of `units`. Returns
 * errno, or 0. */
int counters_open(struct counters *counters, const struct scope *scope, size_t place, struct perf_event_attr attr,
                  const struct pmu_units *units, bool by_cpu);
void counters_switch(const struct counters *counters, bool on);
void counters_set_period(const struct counters *counters, uint64_t period);
/* False, with errno, if one could not be read. */
bool counters_read(const struct counters *counters, struct counter_reading *sum);
