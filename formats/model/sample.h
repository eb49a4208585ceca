/* One sample, as a reader hands it to the sink. A member that is left zero is not known. */
#pragma once

#include "formats/model/profile.h"

/* The number that sink_add_metric gave. */
typedef uint32_t metric_id;

struct sample_thread {
    uint32_t pid, tid;
    struct span name; /* the command's or the thread's, as the input spells it */
};

struct sample {
    stack_id stack;
    struct sample_thread thread;
    struct span state; /* in the input's own words, such as "RUNNABLE" */

    bool has_time;
    uint64_t time; /* nanoseconds on the input's clock */
    /* Where the sample measures a stretch of time, such as a wait: the nanoseconds for which it goes on after `time`.
     * --time then keeps the part that lies in its range. */
    uint64_t length;

    metric_id metric;
    uint64_t value; /* in the metric's unit, times 10^`decimals` */
    unsigned decimals;
    /* In place of `metric` and `value`: a value for each metric of the input, by id. */
    const uint64_t *values;
    uint64_t count;      /* how many samples it stands for */
    int64_t live_change; /* see struct timeline_step */
};
