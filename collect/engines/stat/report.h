/* The report of --stat: totals, scaled where the kernel shared a counter among events, and the ratios among them. */
#pragma once

#include <stdio.h>

#include "collect/engines/perf/counters.h"

enum counter_status {
    COUNTER_OPEN,
    COUNTER_UNSUPPORTED,
    COUNTER_NOT_PERMITTED,
};

struct counter {
    const struct event *event;
    enum counter_status status;
    bool misses_kernel; /* for want of privileges */
    struct counter_reading reading;
};

struct stat_report {
    struct span command;
    uint64_t elapsed_ns;
    const struct counter *counters;
    size_t counter_count;
};

void stat_report_write_text(const struct stat_report *report, FILE *stream);
void stat_report_write_json(const struct stat_report *report, FILE *stream);
