#include "formats/model/sink.h"

#include <stdlib.h>

#include "formats/core/names/name.h"
#include "formats/model/amount.h"

void sink_init(struct sink *sink, const struct selection *selection, const struct sink_options *options)
{
    *sink = (struct sink){.profile = profile_create(), .options = options};
    sink->profile->facts.time_order = options->time_order;
    selector_init(&sink->selector, selection);
}

void sink_deinit(struct sink *sink)
{
    selector_deinit(&sink->selector);
}

metric_id sink_add_metric(struct sink *sink, struct metric metric)
{
    return selector_add_metric(&sink->selector, metric);
}

metric_id sink_metric(struct sink *sink, struct metric metric)
{
    metric_id id = selector_find_metric(&sink->selector, metric.event);
    return id != NO_METRIC ? id : sink_add_metric(sink, metric);
}

static void describe_metric(struct sink *sink)
{
    if (sink->has_described_metric || sink->selector.chosen == NO_METRIC)
        return;
    const struct metric *metric = &sink->selector.metrics.items[sink->selector.chosen];
    facts_set_event(&sink->profile->facts, metric->event, metric->unit.name);
    sink->has_described_metric = true;
}

bool sink_choose_metric(struct sink *sink, metric_id *chosen, struct error *error)
{
    if (!selector_choose(&sink->selector, error))
        return false;
    describe_metric(sink);
    *chosen = sink->selector.chosen;
    return true;
}

bool sink_needs_times(const struct sink *sink)
{
    return sink->selector.selection->has_time_range || profile_keeps_steps(sink->profile);
}

void sink_set_origin(struct sink *sink, uint64_t time)
{
    sink->selector.has_origin = true;
    sink->selector.origin = time;
}

bool sink_begin_snapshot(struct sink *sink, uint64_t number)
{
    bool replaces = selector_begin_snapshot(&sink->selector, number);
    if (replaces)
        profile_clear_weights(sink->profile);
    return replaces;
}

void sink_name_root(const struct sink *sink, const struct sample_thread *thread, struct buffer *out)
{
    name_clean_command(out, thread->name.size ? thread->name : SPAN(UNKNOWN_NAME));
    if (sink->options->root >= ROOT_PID)
        buffer_format(out, "-%d", (int32_t)thread->pid);
    if (sink->options->root == ROOT_TID)
        buffer_format(out, "/%d", (int32_t)thread->tid);
}

stack_id sink_root(struct sink *sink, const struct sample_thread *thread)
{
    struct profile *profile = sink->profile;
    profile->facts.root = sink->options->root == ROOT_UNSTATED ? ROOT_COMM : sink->options->root;
    if (profile->facts.root == ROOT_NONE)
        return ROOT_STACK;
    struct buffer *name = &sink->selector.scratch;
    name->size = 0;
    sink_name_root(sink, thread, name);
    return profile_add_stack(profile, ROOT_STACK, profile_add_named(profile, buffer_span(name), FRAME_NATIVE));
}

bool sink_takes(struct sink *sink, struct sample *sample)
{
    bool taken = selector_takes(&sink->selector, sample);
    describe_metric(sink);
    return taken;
}

/* From the input's unit to the model's. Returns the decimals that the result has. */
static unsigned convert(struct profile *profile, const struct metric *metric, uint64_t *value)
{
    int exponent = metric->unit.exponent;
    if (exponent > 0 && __builtin_mul_overflow(*value, amount_power_of_ten((unsigned)exponent), value))
        profile_fail_overflow(profile);
    return exponent < 0 ? (unsigned)-exponent : 0;
}

static void add_other_metrics(const struct selector *selector, struct profile *profile, const struct sample *sample)
{
    for (metric_id id = 0; id < selector->metrics.count; id++) {
        const struct metric *metric = &selector->metrics.items[id];
        uint64_t value = sample->values[id];
        if (id != sample->metric) {
            unsigned decimals = convert(profile, metric, &value);
            profile_add_other_value(profile, profile_add_other_metric(profile, metric->event, metric->unit.name),
                                    sample->stack, value / amount_power_of_ten(decimals));
        }
    }
}

void sink_add_to(struct sink *sink, struct profile *unnamed, const struct sample *sample)
{
    const struct selector *selector = &sink->selector;
    struct timeline_step step = {.stack = sample->stack, .weight = sample->value, .samples = sample->count};
    unsigned decimals = sample->decimals;
    if (selector->metrics.count)
        decimals += convert(unnamed, &selector->metrics.items[sample->metric], &step.weight);
    if (profile_keeps_steps(unnamed)) {
        step.thread = profile_add_thread(unnamed, sample->thread.pid, sample->thread.tid, sample->thread.name);
        step.state = profile_add_label(unnamed, sample->state);
        step.has_time = sample->has_time;
        /* Live memory is the sum of all changes since the start, so a part of them would mislead. */
        step.live_change = selector->selection->time_from ? 0 : sample->live_change;
        step.time = sample->time > selector->origin ? sample->time - selector->origin : 0;
        /* What lies before the origin counts as at it. */
        uint64_t early = sample->time < selector->origin ? selector->origin - sample->time : 0;
        step.length = sample->length > early ? sample->length - early : 0;
    }
    profile_add_step(unnamed, step, decimals);
    if (sample->values && selector->selection->keeps_other_metrics)
        add_other_metrics(selector, unnamed, sample);
}

void sink_add(struct sink *sink, const struct sample *sample)
{
    sink_add_to(sink, sink->profile, sample);
}

void sink_put(struct sink *sink, struct sample sample)
{
    if (sink_takes(sink, &sample))
        sink_add(sink, &sample);
}

void sink_add_process(struct sink *sink, struct profile_process process)
{
    const struct selection *selection = sink->selector.selection;
    bool is_early = selection->time_from && process.has_end && process.end < (__int128_t)selection->time_from;
    bool is_late = selection->has_time_range && process.has_start && process.start >= (__int128_t)selection->time_to;
    if (sink->profile->facts.has_timeline && !is_early && !is_late)
        ARRAY_PUSH(&sink->profile->processes, process);
}

void sink_add_schedule(struct sink *sink, struct thread_schedule schedule)
{
    struct profile *profile = sink->profile;
    struct profile_thread thread = profile_thread(profile, schedule.thread);
    struct sample_thread named = {thread.pid, thread.tid, profile_label(profile, thread.name)};
    if (profile->facts.has_timeline && selector_takes_thread(&sink->selector, &named))
        ARRAY_PUSH(&profile->schedules, schedule);
}

static bool steps_add_up(const struct profile *profile, const struct timeline *steps, unsigned decimals)
{
    __uint128_t *sums = memory_alloc(profile_stack_count(profile), sizeof *sums);
    for (size_t i = 0; i < steps->count; i++)
        sums[steps->items[i].stack] += steps->items[i].weight;
    bool agree = true;
    for (stack_id id = 0; agree && id < profile_stack_count(profile); id++) {
        __uint128_t weight = profile_weight(profile, id);
        agree = !weight || (sums[id] >> 96 == 0 && sums[id] * amount_power_of_ten(profile_decimals(profile)) ==
                                                       weight * amount_power_of_ten(decimals));
    }
    free(sums);
    return agree;
}

/* Of a part of the samples, only their number and their time are known. Any of those that were lost may be of it. */
static void restate_counts(struct sink *sink)
{
    uint64_t *counts = sink->profile->facts.counts, lost = counts[COUNT_LOST], start, end;
    timeline_extent(&sink->profile->timeline, &start, &end);
    uint64_t duration = sink->selector.selection->has_time_range ? end - start : counts[COUNT_DURATION];
    memset(counts, 0, sizeof sink->profile->facts.counts);
    counts[COUNT_SAMPLES] = sink->profile->counted_samples;
    counts[COUNT_LOST] = lost;
    counts[COUNT_DURATION] = duration;
}

bool sink_restore_timeline(struct sink *sink, struct timeline *steps, unsigned decimals)
{
    struct profile *profile = sink->profile;
    if (!steps_add_up(profile, steps, decimals))
        return false;
    size_t kept = 0;
    for (size_t i = 0; i < steps->count; i++)
        if (profile_weight(profile, steps->items[i].stack))
            steps->items[kept++] = steps->items[i];
    steps->count = kept;
    timeline_sort(steps);
    uint64_t total = profile_total_weight(profile);
    profile_clear_weights(profile);
    profile->facts.has_timeline = true;
    profile->timeline.resolution = steps->resolution;
    sink_set_origin(sink, 0);
    for (const struct timeline_step *step = steps->items; step < steps->items + steps->count; step++) {
        struct profile_thread thread = profile_thread(profile, step->thread);
        sink_put(sink, (struct sample){.stack = step->stack,
                                       .thread = {thread.pid, thread.tid, profile_label(profile, thread.name)},
                                       .state = profile_label(profile, step->state),
                                       .has_time = true,
                                       .time = step->time,
                                       .length = step->length,
                                       .value = step->weight,
                                       .decimals = decimals,
                                       .count = step->samples,
                                       .live_change = step->live_change});
    }
    if (profile_total_weight(profile) != total)
        restate_counts(sink);
    return true;
}

bool sink_finish(struct sink *sink, const char *input_name, const struct diagnostics *diagnostics, struct error *error)
{
    if (!selector_finish(&sink->selector, input_name, diagnostics, error))
        return false;
    sink->profile->facts.has_timeline &= !selector_has_snapshots(&sink->selector);
    if (sink->options->timeline == TIMELINE_REQUIRED && selector_has_snapshots(&sink->selector))
        return error_usage(error, "a snapshot is one moment, and has no timeline. That of `collect --heap` comes "
                                  "without --event and --snapshot, and holds live memory too");
    describe_metric(sink);
    return true;
}
