#include "formats/model/profile.h"

#include <stdlib.h>

#include "formats/core/limits.h"
#include "formats/core/map.h"
#include "formats/model/amount.h"

static const char too_many_frames[] = "more distinct frames than the limit of 4,000,000";
static const char too_many_stacks[] = "more distinct stacks than the limit of 2^30 nodes";
static const char too_deep[] = LIMIT_STACK_DEPTH_MESSAGE;
static const char too_heavy[] = "the sum of the weights overflows the limit of 64 bits";

static uint32_t fail(struct profile *profile, const char *failure)
{
    if (!profile->failure)
        profile->failure = failure;
    return 0;
}

static stack_id append_stack(struct profile *profile, struct stack stack)
{
    size_t id = profile->stacks.count;
    if (id >= LIMIT_STACK_NODES)
        return fail(profile, too_many_stacks);
    ARRAY_PUSH(&profile->stacks, stack);
    if (id >= profile->weights_capacity) {
        profile->weights_capacity = profile->stacks.capacity;
        profile->weights = memory_resize(profile->weights, profile->weights_capacity, sizeof *profile->weights);
        if (profile->samples)
            profile->samples = memory_resize(profile->samples, profile->weights_capacity, sizeof *profile->samples);
    }
    profile->weights[id] = 0;
    if (profile->samples)
        profile->samples[id] = 0;
    return (stack_id)id;
}

struct profile *profile_create(void)
{
    struct profile *profile = memory_alloc(1, sizeof *profile);
    ARRAY_PUSH(&profile->modules, (struct module){0});
    ARRAY_PUSH(&profile->frames, (struct frame){0});
    append_stack(profile, (struct stack){0});
    return profile;
}

void profile_destroy(struct profile *profile)
{
    if (!profile)
        return;
    interner_deinit(&profile->strings);
    interner_deinit(&profile->labels);
    interner_deinit(&profile->threads);
    for (size_t i = 0; i < profile->other_metrics.count; i++)
        free(profile->other_metrics.items[i].values.items);
    free(profile->other_metrics.items);
    id_table_deinit(&profile->module_table);
    id_table_deinit(&profile->frame_table);
    id_table_deinit(&profile->stack_table);
    free(profile->modules.items);
    free(profile->frames.items);
    free(profile->stacks.items);
    free(profile->timeline.items);
    free(profile->processes.items);
    free(profile->schedules.items);
    free(profile->weights);
    free(profile->samples);
    free(profile);
}

bool profile_check(const struct profile *profile, struct error *error)
{
    return !profile->failure || error_set(error, "%s", profile->failure);
}

string_id profile_add_string(struct profile *profile, struct span text)
{
    return profile->failure ? 0 : interner_add(&profile->strings, text);
}

static uint32_t hash_pair(uint32_t a, uint32_t b)
{
    return (uint32_t)map_hash((uint64_t)a << 32 | b);
}

module_id profile_add_module(struct profile *profile, struct span path, struct span build_id)
{
    struct module module = {.path = profile_add_string(profile, path),
                            .build_id = profile_add_string(profile, build_id)};
    if (!module.path && !module.build_id)
        return 0;
    uint32_t hash = hash_pair(module.path, module.build_id), id;
    for (struct id_search search = id_table_search(&profile->module_table, hash); (id = id_search_next(&search));)
        if (profile->modules.items[id].path == module.path && profile->modules.items[id].build_id == module.build_id)
            return id;
    id = (module_id)profile->modules.count;
    ARRAY_PUSH(&profile->modules, module);
    id_table_add(&profile->module_table, hash, id);
    return id;
}

void profile_describe_module(struct profile *profile, module_id id, struct span short_name, struct code_start code)
{
    if (id && short_name.size)
        profile->modules.items[id].short_name = profile_add_string(profile, short_name);
    if (id && code.is_known)
        profile->modules.items[id].code = code;
}

static bool same_frame(const struct frame *a, const struct frame *b)
{
    return a->name == b->name && a->file == b->file && a->line == b->line && a->module == b->module &&
           a->address == b->address && a->kind == b->kind && a->lookup == b->lookup &&
           a->has_address == b->has_address && a->byte_of_function == b->byte_of_function;
}

frame_id profile_add_frame(struct profile *profile, const struct frame *frame)
{
    uint64_t mixed =
        map_hash((uint64_t)frame->name << 32 | frame->file) ^ ((uint64_t)frame->line << 32 | frame->module);
    uint64_t small = (uint64_t)frame->byte_of_function << 8 | frame->kind;
    uint32_t hash = (uint32_t)map_hash(map_hash(mixed) + frame->address + (small << 24)), id;
    for (struct id_search search = id_table_search(&profile->frame_table, hash); (id = id_search_next(&search));)
        if (same_frame(&profile->frames.items[id], frame))
            return id;
    if (profile->failure || profile->frames.count > LIMIT_DISTINCT_FRAMES)
        return fail(profile, too_many_frames);
    struct frame copy = *frame; /* `frame` may point into the array that grows */
    id = (frame_id)profile->frames.count;
    ARRAY_PUSH(&profile->frames, copy);
    id_table_add(&profile->frame_table, hash, id);
    return id;
}

frame_id profile_add_named(struct profile *profile, struct span name, enum frame_kind kind)
{
    return profile_add_frame(profile, &(struct frame){.name = profile_add_string(profile, name), .kind = kind});
}

/* A callee that was added right after its caller is found by position and is not in the table. New stacks come as such
 * runs, so the table holds about one entry for each distinct stack rather than one for each of its frames. */
static inline stack_id add_stack(struct profile *profile, stack_id parent, frame_id frame)
{
    const struct stack *stacks = profile->stacks.items;
    if (parent + 1 == profile->stacks.count)
        return profile->failure ? ROOT_STACK : append_stack(profile, (struct stack){parent, frame});
    if (stacks[parent + 1].parent == parent && stacks[parent + 1].frame == frame)
        return parent + 1;
    uint32_t hash = hash_pair(parent, frame), id;
    for (struct id_search search = id_table_search(&profile->stack_table, hash); (id = id_search_next(&search));)
        if (stacks[id].parent == parent && stacks[id].frame == frame)
            return id;
    id = profile->failure ? ROOT_STACK : append_stack(profile, (struct stack){parent, frame});
    if (id)
        id_table_add(&profile->stack_table, hash, id);
    return id;
}

stack_id profile_add_stack(struct profile *profile, stack_id parent, frame_id frame)
{
    return add_stack(profile, parent, frame);
}

void profile_prefetch_stack(const struct profile *profile, stack_id parent, frame_id frame)
{
    const struct id_table *table = &profile->stack_table;
    if (table->slots)
        __builtin_prefetch(&table->slots[hash_pair(parent, frame) & table->mask]);
}

stack_id profile_add_path(struct profile *profile, stack_id parent, const frame_id *frames, size_t count)
{
    if (count > LIMIT_STACK_DEPTH)
        return fail(profile, too_deep);
    for (size_t i = 0; i < count; i++)
        parent = add_stack(profile, parent, frames[i]);
    return parent;
}

static void extend_timeline(struct profile *profile, struct timeline_step step)
{
    struct timeline_step *last = profile->timeline.count ? &profile->timeline.items[profile->timeline.count - 1] : NULL;
    if (last && last->stack == step.stack && last->thread == step.thread && last->state == step.state &&
        !last->has_time && !step.has_time) {
        last->weight += step.weight;
        last->samples += step.samples;
    } else if (!timeline_step_is_empty(&step)) {
        if (profile->facts.has_timeline)
            timeline_keep_small(&profile->timeline);
        ARRAY_PUSH(&profile->timeline, step);
    }
}

static inline void add_scaled_step(struct profile *profile, struct timeline_step step)
{
    if (profile->failure || step.weight > UINT64_MAX - profile->total_weight ||
        step.samples > UINT64_MAX - profile->counted_samples) {
        fail(profile, too_heavy);
        return;
    }
    profile->total_weight += step.weight;
    profile->weights[step.stack] += step.weight;
    if (step.samples) {
        if (!profile->samples)
            profile->samples = memory_alloc(profile->weights_capacity, sizeof *profile->samples);
        profile->samples[step.stack] += step.samples;
        profile->counted_samples += step.samples;
    }
    if (profile_keeps_steps(profile))
        extend_timeline(profile, step);
}

void profile_add_weight(struct profile *profile, stack_id stack, uint64_t weight, uint64_t samples)
{
    add_scaled_step(profile, (struct timeline_step){.stack = stack, .weight = weight, .samples = samples});
}

static void add_decimal(struct profile *profile)
{
    if (profile->total_weight > UINT64_MAX / 10) {
        fail(profile, too_heavy);
        return;
    }
    profile->decimals++;
    profile->total_weight *= 10;
    for (size_t i = 0; i < profile->stacks.count; i++)
        profile->weights[i] *= 10;
    for (size_t i = 0; i < profile->timeline.count; i++)
        profile->timeline.items[i].weight *= 10;
}

void profile_add_step(struct profile *profile, struct timeline_step step, unsigned decimals)
{
    uint64_t digits = step.weight;
    for (; decimals > LIMIT_WEIGHT_DECIMALS; decimals--)
        digits = digits / 10 + (decimals == LIMIT_WEIGHT_DECIMALS + 1 && digits % 10 >= 5);
    for (; decimals > profile->decimals && digits % 10 == 0; decimals--)
        digits /= 10;
    while (decimals > profile->decimals && !profile->failure)
        add_decimal(profile);
    for (; decimals < profile->decimals; decimals++)
        if (__builtin_mul_overflow(digits, 10, &digits))
            fail(profile, too_heavy);
    step.weight = digits;
    add_scaled_step(profile, step);
}

void profile_add_fraction(struct profile *profile, stack_id stack, uint64_t digits, unsigned decimals, uint64_t samples)
{
    profile_add_step(profile, (struct timeline_step){.stack = stack, .weight = digits, .samples = samples}, decimals);
}

void profile_fail_overflow(struct profile *profile)
{
    fail(profile, too_heavy);
}

bool profile_next_run(const struct profile *profile, size_t *position, struct timeline_step *run)
{
    const struct timeline_step *steps = profile->timeline.items;
    if (*position >= profile->timeline.count)
        return false;
    for (*run = steps[*position]; ++*position < profile->timeline.count && steps[*position].stack == run->stack;) {
        run->weight += steps[*position].weight;
        run->samples += steps[*position].samples;
    }
    return true;
}

label_id profile_add_label(struct profile *profile, struct span text)
{
    return interner_add(&profile->labels, text);
}

thread_id profile_add_thread(struct profile *profile, uint32_t pid, uint32_t tid, struct span name)
{
    struct profile_thread thread = {pid, tid, profile_add_label(profile, name)};
    return pid || tid || name.size ? interner_add(&profile->threads, (struct span){(char *)&thread, sizeof thread}) : 0;
}

struct profile_thread profile_thread(const struct profile *profile, thread_id id)
{
    struct profile_thread thread = {0};
    if (id)
        memcpy(&thread, interner_text(&profile->threads, id).data, sizeof thread);
    return thread;
}

size_t profile_add_other_metric(struct profile *profile, struct span event, struct span unit)
{
    for (size_t i = 0; i < profile->other_metrics.count; i++) {
        const struct other_metric *known = &profile->other_metrics.items[i];
        if (metric_common_event(profile_label(profile, known->event), event).size == 0 && (known->event || event.size))
            continue;
        if (metric_common_unit(profile_label(profile, known->unit), unit).size || (!known->unit && !unit.size))
            return i;
    }
    struct other_metric metric = {.event = profile_add_label(profile, event), .unit = profile_add_label(profile, unit)};
    ARRAY_PUSH(&profile->other_metrics, metric);
    return profile->other_metrics.count - 1;
}

void profile_add_other_value(struct profile *profile, size_t metric, stack_id stack, uint64_t value)
{
    struct other_metric *other = &profile->other_metrics.items[metric];
    while (other->values.count <= stack)
        ARRAY_PUSH(&other->values, 0);
    if (__builtin_add_overflow(other->values.items[stack], value, &other->values.items[stack]))
        fail(profile, too_heavy);
}

static void clear_steps(struct timeline *timeline)
{
    *timeline = (struct timeline){.items = timeline->items, .capacity = timeline->capacity};
}

void profile_drop_steps(struct profile *profile)
{
    profile->facts.time_order = profile->facts.has_timeline = false;
    profile->processes.count = profile->schedules.count = 0;
    clear_steps(&profile->timeline);
}

void profile_clear_weights(struct profile *profile)
{
    memset(profile->weights, 0, profile->stacks.count * sizeof *profile->weights);
    free(profile->samples);
    profile->samples = NULL;
    for (size_t i = 0; i < profile->other_metrics.count; i++)
        profile->other_metrics.items[i].values.count = 0;
    profile->total_weight = profile->counted_samples = 0;
    clear_steps(&profile->timeline);
}

double profile_amount(const struct profile *profile, uint64_t weight)
{
    return (double)weight / (double)amount_power_of_ten(profile->decimals);
}

double profile_samples(const struct profile *profile, stack_id id)
{
    uint64_t stated = profile->facts.counts[COUNT_SAMPLES];
    if (profile->samples && profile->counted_samples >= stated)
        return (double)profile->samples[id];
    if (stated && profile->total_weight)
        return (double)profile->weights[id] / (double)profile->total_weight * (double)stated;
    return profile_amount(profile, profile->weights[id]);
}

uint64_t *profile_sum_subtrees(const struct profile *profile)
{
    return profile_sum_subtrees_of(profile, profile->weights);
}

uint64_t *profile_sum_subtrees_of(const struct profile *profile, const uint64_t *weights)
{
    uint64_t *totals = memory_resize(NULL, profile->stacks.count, sizeof *totals);
    memcpy(totals, weights, profile->stacks.count * sizeof *totals);
    for (size_t id = profile->stacks.count - 1; id > ROOT_STACK; id--)
        totals[profile->stacks.items[id].parent] += totals[id];
    return totals;
}
