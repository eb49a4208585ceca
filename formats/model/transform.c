#include "formats/model/transform.h"

#include <math.h>
#include <stdlib.h>

module_id profile_import_module(struct profile *into, const struct profile *from, module_id id)
{
    if (!id)
        return 0;
    const struct module *module = profile_module(from, id);
    module_id copy =
        profile_add_module(into, profile_string(from, module->path), profile_string(from, module->build_id));
    profile_describe_module(into, copy, profile_string(from, module->short_name), module->code);
    return copy;
}

frame_id profile_import_frame(struct profile *into, const struct profile *from, const struct frame *frame)
{
    struct frame copy = *frame;
    copy.name = profile_add_string(into, profile_string(from, frame->name));
    copy.file = profile_add_string(into, profile_string(from, frame->file));
    copy.module = profile_import_module(into, from, frame->module);
    return profile_add_frame(into, &copy);
}

/* In order, whether or not a frame names them. */
static void import_modules(struct profile *into, const struct profile *from)
{
    for (module_id id = 1; id < profile_module_count(from); id++)
        profile_import_module(into, from, id);
}

stack_id *profile_import_stacks(struct profile *into, const struct profile *from, frame_mapper *mapper, void *context)
{
    if (!into->failure)
        into->failure = from->failure;
    struct frame_list frames = {0};
    ARRAY_RESERVE(&frames, profile_frame_count(from));
    size_t *starts = memory_alloc(profile_frame_count(from) + 1, sizeof *starts);
    for (frame_id id = 1; id < profile_frame_count(from); id++) {
        if (mapper)
            mapper(context, into, from, id, &frames);
        else
            ARRAY_PUSH(&frames, profile_import_frame(into, from, profile_frame(from, id)));
        starts[id + 1] = frames.count;
    }
    stack_id *targets = memory_alloc(profile_stack_count(from), sizeof *targets);
    for (stack_id id = 1; id < profile_stack_count(from); id++) {
        struct stack stack = profile_stack(from, id);
        size_t start = starts[stack.frame];
        targets[id] =
            profile_add_path(into, targets[stack.parent], frames.items + start, starts[stack.frame + 1] - start);
    }
    free(starts);
    free(frames.items);
    return targets;
}

static thread_id import_thread(struct profile *into, const struct profile *from, thread_id id)
{
    struct profile_thread thread = profile_thread(from, id);
    return profile_add_thread(into, thread.pid, thread.tid, profile_label(from, thread.name));
}

static struct timeline_step import_step(struct profile *into, const struct profile *from, struct timeline_step step)
{
    step.thread = import_thread(into, from, step.thread);
    step.state = profile_add_label(into, profile_label(from, step.state));
    return step;
}

static void import_tasks(struct profile *into, const struct profile *from)
{
    for (size_t i = 0; into->facts.has_timeline && i < from->processes.count; i++) {
        struct profile_process process = from->processes.items[i];
        process.command = profile_add_label(into, profile_label(from, process.command));
        process.ended = profile_add_label(into, profile_label(from, process.ended));
        ARRAY_PUSH(&into->processes, process);
    }
    for (size_t i = 0; into->facts.has_timeline && i < from->schedules.count; i++) {
        struct thread_schedule schedule = from->schedules.items[i];
        schedule.thread = import_thread(into, from, schedule.thread);
        ARRAY_PUSH(&into->schedules, schedule);
    }
}

static void import_other_metrics(struct profile *into, const struct profile *from, const stack_id *targets)
{
    size_t count;
    const struct other_metric *metrics = profile_other_metrics(from, &count);
    for (size_t i = 0; i < count; i++) {
        size_t metric =
            profile_add_other_metric(into, profile_label(from, metrics[i].event), profile_label(from, metrics[i].unit));
        for (stack_id id = 0; id < metrics[i].values.count; id++)
            if (targets[id] != DROPPED_STACK)
                profile_add_other_value(into, metric, targets[id], metrics[i].values.items[id]);
    }
}

static struct timeline_step sum_of(const struct profile *profile, stack_id id)
{
    return (struct timeline_step){
        .stack = id, .weight = profile_weight(profile, id), .samples = profile_counted_samples(profile, id)};
}

void profile_import_weights(struct profile *into, const struct profile *from, const stack_id *targets)
{
    size_t count;
    const struct timeline_step *steps = profile_timeline(from, &count);
    bool in_order = profile_keeps_steps(into) && count;
    for (size_t i = 0; i < (in_order ? count : profile_stack_count(from)); i++) {
        struct timeline_step step = in_order ? import_step(into, from, steps[i]) : sum_of(from, (stack_id)i);
        step.stack = targets[step.stack];
        if (!timeline_step_is_empty(&step) && step.stack != DROPPED_STACK)
            profile_add_step(into, step, profile_decimals(from));
    }
    if (in_order && from->timeline.resolution > into->timeline.resolution)
        into->timeline.resolution = from->timeline.resolution;
    if (into->timeline.count_when_coarsened)
        timeline_sort(&into->timeline);
    import_tasks(into, from);
    import_other_metrics(into, from, targets);
}

static void import_all(struct profile *into, const struct profile *from, frame_mapper *mapper, void *context)
{
    stack_id *targets = profile_import_stacks(into, from, mapper, context);
    profile_import_weights(into, from, targets);
    free(targets);
}

static struct profile *create_like(const struct profile *from)
{
    struct profile *into = profile_create();
    into->facts = from->facts;
    into->decimals = from->decimals;
    return into;
}

struct profile *profile_map_frames(const struct profile *from, frame_mapper *mapper, void *context)
{
    struct profile *into = create_like(from);
    import_modules(into, from);
    import_all(into, from, mapper, context);
    return into;
}

bool profile_merge(struct profile *into, const struct profile *from, struct error *error)
{
    bool is_first = profile_total_weight(into) == 0;
    bool in_order = from->facts.time_order && (into->facts.time_order || is_first);
    bool has_timeline = from->facts.has_timeline && (into->facts.has_timeline || is_first);
    if (!facts_merge(&into->facts, &from->facts, error))
        return false;
    into->facts.time_order = in_order;
    into->facts.has_timeline = has_timeline;
    if (!profile_keeps_steps(into))
        profile_drop_steps(into);
    size_t metrics_before = profile_total_weight(into) ? into->other_metrics.count : from->other_metrics.count;
    import_modules(into, from);
    import_all(into, from, NULL, NULL);
    if (has_timeline)
        timeline_sort(&into->timeline);
    if (into->other_metrics.count != metrics_before || from->other_metrics.count != metrics_before)
        return error_set(error, "the profiles do not all have the same events; pick one that they share with --event");
    return profile_check(into, error);
}

/* False where the frame is dropped. */
static bool reduce_frame(struct frame *frame, const struct frame_detail *detail)
{
    bool kept = detail->inlined || frame->kind != FRAME_INLINED;
    if (!detail->lines)
        frame->file = frame->line = 0;
    if (!detail->addresses) {
        frame->address = 0;
        frame->has_address = false;
    }
    if (!detail->modules)
        frame->module = 0;
    if (!detail->marks)
        frame->kind = FRAME_NATIVE;
    return kept;
}

static void map_reduced(void *detail, struct profile *into, const struct profile *from, frame_id id,
                        struct frame_list *out)
{
    struct frame frame = *profile_frame(from, id);
    if (reduce_frame(&frame, detail))
        ARRAY_PUSH(out, profile_import_frame(into, from, &frame));
}

static bool keeps_module(const struct profile *profile, module_id id, const struct frame_detail *detail)
{
    return detail->modules || (detail->unnamed_modules && profile_module(profile, id)->short_name);
}

static bool has_more_detail(const struct profile *profile, const struct frame_detail *detail)
{
    for (frame_id id = 1; id < profile_frame_count(profile); id++) {
        const struct frame *frame = profile_frame(profile, id);
        struct frame reduced = *frame;
        if (!reduce_frame(&reduced, detail) || reduced.file != frame->file || reduced.line != frame->line ||
            reduced.has_address != frame->has_address || reduced.address != frame->address ||
            reduced.kind != frame->kind || reduced.module != frame->module)
            return true;
    }
    for (module_id id = 1; id < profile_module_count(profile); id++)
        if (!keeps_module(profile, id, detail))
            return true;
    return false;
}

void profile_reduce(struct profile **profile, struct frame_detail detail)
{
    if (!has_more_detail(*profile, &detail))
        return;
    struct profile *into = create_like(*profile);
    for (module_id id = 1; id < profile_module_count(*profile); id++)
        if (keeps_module(*profile, id, &detail))
            profile_import_module(into, *profile, id);
    import_all(into, *profile, map_reduced, &detail);
    profile_destroy(*profile);
    *profile = into;
}

static uint64_t to_count(double samples)
{
    return samples < 0x1p63 ? (uint64_t)llround(samples) : UINT64_MAX;
}

void profile_weigh_by_samples(struct profile **profile)
{
    const struct profile *from = *profile;
    if (!from->samples && !from->facts.counts[COUNT_SAMPLES])
        return;
    struct profile *into = create_like(from);
    into->decimals = 0;
    into->timeline.resolution = from->timeline.resolution;
    into->facts.period = 1;
    facts_set_event(&into->facts, span_of(from->facts.event), SPAN(UNIT_SAMPLES));
    import_modules(into, from);
    import_tasks(into, from);
    stack_id *targets = profile_import_stacks(into, from, NULL, NULL);
    size_t count;
    const struct timeline_step *steps = profile_timeline(from, &count);
    /* Estimates are rounded as a running sum, which keeps the total. */
    double sum = 0;
    for (size_t i = 0; i < (count ? count : profile_stack_count(from)); i++) {
        struct timeline_step step = count ? import_step(into, from, steps[i]) : sum_of(from, (stack_id)i);
        if (!from->samples) {
            double part = count ? (double)step.weight / (double)profile_weight(from, step.stack) : 1;
            sum += part * profile_samples(from, step.stack);
            step.samples = to_count(sum) - profile_total_weight(into);
        }
        step.stack = targets[step.stack];
        step.weight = step.samples;
        step.live_change = 0;
        profile_add_step(into, step, 0);
    }
    free(targets);
    profile_destroy(*profile);
    *profile = into;
}
