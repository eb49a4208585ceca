/* A timeline's threads, as rows of a picture. render/views/viewer/timeline.js lists them alike. */
#pragma once

#include "formats/core/buffer.h"
#include "formats/model/profile.h"

/* One thread, under the last of its names. */
struct lane {
    struct profile_thread thread;
    uint64_t weights[ACTIVITIES];
};

struct lanes {
    struct lane *items; /* by process and thread id */
    size_t count;
    uint32_t *of_thread; /* by thread_id */
    uint64_t start, end;
    bool weighs_time; /* a weight is nanoseconds of one thread's time */
    bool has_live_memory;
};

void lanes_init(struct lanes *lanes, const struct profile *profile);
void lanes_deinit(struct lanes *lanes);
/* Whether `a` has more to show than `b`: it ran for longer, or else waited for longer. */
bool lane_is_busier(const struct lane *a, const struct lane *b);
/* Appends "worker 1234". */
void lane_add_name(struct buffer *out, const struct lane *lane, const struct profile *profile);

/* A sample of CPU time stands for the time before it. */
static inline uint64_t lanes_step_start(const struct lanes *lanes, const struct timeline_step *step)
{
    uint64_t before = lanes->weighs_time && step->weight > step->length ? step->weight - step->length : 0;
    return step->time > before ? step->time - before : 0;
}
