#include "render/views/picture/lanes.h"

#include <stdlib.h>

#include "formats/core/text.h"

static int compare_threads(const void *a, const void *b, void *profile)
{
    struct profile_thread left = profile_thread(profile, *(const thread_id *)a);
    struct profile_thread right = profile_thread(profile, *(const thread_id *)b);
    if (left.pid != right.pid || left.tid != right.tid || left.tid)
        return COMPARE(left.pid, right.pid) ?: COMPARE(left.tid, right.tid);
    return span_compare(profile_label(profile, left.name), profile_label(profile, right.name));
}

void lanes_init(struct lanes *lanes, const struct profile *profile)
{
    size_t step_count, thread_count = interner_count(&profile->threads) + 1;
    const struct timeline_step *steps = profile_timeline(profile, &step_count);
    *lanes = (struct lanes){
        .items = memory_alloc(thread_count, sizeof *lanes->items),
        .of_thread = memory_alloc(thread_count, sizeof *lanes->of_thread),
        .weighs_time = strcmp(profile->facts.unit, UNIT_NANOSECONDS) == 0 && !profile_decimals(profile),
    };
    timeline_extent(&profile->timeline, &lanes->start, &lanes->end);
    /* An axis that begins close to 0 is easier to read from there. */
    if (lanes->start < lanes->end / 100)
        lanes->start = 0;
    ARRAY(thread_id) used = {0};
    for (size_t i = 0; i < step_count; i++) {
        if (!lanes->of_thread[steps[i].thread])
            ARRAY_PUSH(&used, steps[i].thread);
        lanes->of_thread[steps[i].thread] = 1;
    }
    if (used.count)
        qsort_r(used.items, used.count, sizeof *used.items, compare_threads, (void *)profile);
    for (size_t i = 0; i < used.count; i++) {
        lanes->count += i == 0 || compare_threads(used.items + i - 1, used.items + i, (void *)profile) != 0;
        lanes->of_thread[used.items[i]] = (uint32_t)lanes->count - 1;
    }
    free(used.items);
    for (const struct timeline_step *step = steps; step < steps + step_count; step++) {
        struct lane *lane = lanes->items + lanes->of_thread[step->thread];
        lane->thread = profile_thread(profile, step->thread);
        lane->weights[activity_of_state(profile_label(profile, step->state))] += step->weight;
        lanes->has_live_memory |= step->live_change != 0;
    }
}

void lanes_deinit(struct lanes *lanes)
{
    free(lanes->items);
    free(lanes->of_thread);
}

bool lane_is_busier(const struct lane *a, const struct lane *b)
{
    return (COMPARE(a->weights[ACTIVITY_RUNNING], b->weights[ACTIVITY_RUNNING])
                ?: COMPARE(a->weights[ACTIVITY_WAITING], b->weights[ACTIVITY_WAITING])) > 0;
}

void lane_add_name(struct buffer *out, const struct lane *lane, const struct profile *profile)
{
    struct span name = profile_label(profile, lane->thread.name);
    text_add_printable(out, name.size ? name : SPAN("thread"));
    if (lane->thread.tid)
        buffer_format(out, " %u", lane->thread.tid);
}
