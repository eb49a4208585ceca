/* A profile's samples one by one, with their times, threads and states. The profile holds the steps (profile.h); this
 * is what they mean, and how they are ordered and kept small. */
#pragma once

#include "formats/core/memory.h"
#include "formats/core/span.h"

/* The states of a recording's samples. Other inputs have words of their own. */
#define STATE_RUNNING "running"
#define STATE_WAITING "waiting"
#define STATE_READY "ready" /* able to run, but without a processor */

enum activity {
    ACTIVITY_RUNNING,
    ACTIVITY_WAITING,
    ACTIVITY_READY,
    ACTIVITIES,
};

/* What a state means, in our words or another profiler's. A sample without one was running. */
enum activity activity_of_state(struct span state);

/* One sample, or several of one stack, thread and state: neighbours that have no time, or those that coarsening joined.
 */
struct timeline_step {
    uint32_t stack, thread, state; /* a stack_id, a thread_id and a label_id */
    bool has_time;
    uint64_t time;   /* nanoseconds after the first sample of its input */
    uint64_t length; /* nanoseconds from there over which the weight is spread; 0 for a sample of one instant */
    uint64_t weight, samples;
    int64_t live_change; /* in a heap profile: the bytes allocated, less those freed */
};

struct timeline {
    struct timeline_step *items;
    size_t count, capacity;
    /* 0 while each step is one sample. After coarsening: steps that were shorter than this many nanoseconds, and began
     * within the same such stretch, have been joined. */
    uint64_t resolution;
    size_t count_when_coarsened;
};

#define LIMIT_TIMELINE_STEPS ((size_t)1000000)

/* Coarsens a timeline that has reached LIMIT_TIMELINE_STEPS, which loses its order but no weight. */
void timeline_keep_small(struct timeline *timeline);
/* By time. The result does not depend on the order before. */
void timeline_sort(struct timeline *timeline);
/* The start of the earliest step, and the end of the latest. Both are 0 if there is none. */
void timeline_extent(const struct timeline *timeline, uint64_t *start, uint64_t *end);

static inline bool timeline_step_is_empty(const struct timeline_step *step)
{
    return !step->weight && !step->samples && !step->live_change;
}

static inline uint64_t timeline_step_end(const struct timeline_step *step)
{
    return step->length > UINT64_MAX - step->time ? UINT64_MAX : step->time + step->length;
}
