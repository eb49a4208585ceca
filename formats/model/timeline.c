#include "formats/model/timeline.h"

#define FINEST_RESOLUTION ((uint64_t)1000000)
#define COARSEST_RESOLUTION ((uint64_t)1 << 62)

enum activity activity_of_state(struct span state)
{
    /* To Java, RUNNABLE is a thread that runs. To Go and Instruments, it is one that waits for a processor. */
    static const char *const running[] = {"", STATE_RUNNING, "Running", "RUNNING", "RUNNABLE", "STATE_RUNNABLE"};
    static const char *const ready[] = {STATE_READY, "runnable", "Runnable", "Preempted"};
    for (size_t i = 0; i < COUNT_OF(running); i++)
        if (span_equal(state, span_of(running[i])))
            return ACTIVITY_RUNNING;
    for (size_t i = 0; i < COUNT_OF(ready); i++)
        if (span_equal(state, span_of(ready[i])))
            return ACTIVITY_READY;
    return ACTIVITY_WAITING;
}

static int compare_kinds(const struct timeline_step *a, const struct timeline_step *b)
{
    return COMPARE(a->thread, b->thread) ?: COMPARE(a->stack, b->stack) ?: COMPARE(a->state, b->state);
}

static int compare_by_kind(const void *left, const void *right)
{
    const struct timeline_step *a = left, *b = right;
    return compare_kinds(a, b) ?: COMPARE(a->time, b->time) ?: COMPARE(a->length, b->length);
}

static int compare_by_time(const void *left, const void *right)
{
    const struct timeline_step *a = left, *b = right;
    return COMPARE(a->time, b->time) ?: compare_by_kind(a, b) ?: COMPARE(a->weight, b->weight);
}

/* The steps are in the order of compare_by_kind. No sum overflows, since the profile's totals do not. */
static void join_neighbours(struct timeline *timeline)
{
    uint64_t resolution = timeline->resolution;
    struct timeline_step *steps = timeline->items, *open = NULL;
    size_t kept = 0;
    for (size_t i = 0; i < timeline->count; i++) {
        struct timeline_step step = steps[i];
        bool is_short = step.length < resolution;
        if (is_short && open && compare_kinds(open, &step) == 0 && open->time / resolution == step.time / resolution) {
            if (timeline_step_end(&step) > timeline_step_end(open))
                open->length = timeline_step_end(&step) - open->time;
            open->weight += step.weight;
            open->samples += step.samples;
            open->live_change = (int64_t)((uint64_t)open->live_change + (uint64_t)step.live_change);
            open->has_time &= step.has_time;
        } else {
            open = is_short ? &steps[kept] : NULL;
            steps[kept++] = step;
        }
    }
    timeline->count = kept;
}

void timeline_keep_small(struct timeline *timeline)
{
    /* Steps of different stacks or threads are never joined, so more may be left than the limit. */
    if (timeline->count < LIMIT_TIMELINE_STEPS || timeline->count / 2 < timeline->count_when_coarsened)
        return;
    uint64_t start, end;
    timeline_extent(timeline, &start, &end);
    memory_sort(timeline->items, timeline->count, sizeof *timeline->items, compare_by_kind);
    timeline->resolution = timeline->resolution ?: FINEST_RESOLUTION;
    join_neighbours(timeline);
    while (timeline->count > LIMIT_TIMELINE_STEPS / 2 && timeline->resolution <= end &&
           timeline->resolution < COARSEST_RESOLUTION) {
        timeline->resolution *= 2;
        join_neighbours(timeline);
    }
    timeline->count_when_coarsened = timeline->count;
}

void timeline_sort(struct timeline *timeline)
{
    memory_sort(timeline->items, timeline->count, sizeof *timeline->items, compare_by_time);
}

void timeline_extent(const struct timeline *timeline, uint64_t *start, uint64_t *end)
{
    *start = timeline->count ? UINT64_MAX : 0;
    *end = 0;
    for (const struct timeline_step *step = timeline->items; step < timeline->items + timeline->count; step++) {
        *start = step->time < *start ? step->time : *start;
        *end = timeline_step_end(step) > *end ? timeline_step_end(step) : *end;
    }
}
