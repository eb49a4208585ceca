#include "render/analysis/filter.h"

#include <math.h>
#include <stdlib.h>

#include "formats/model/transform.h"
#include "render/analysis/pattern.h"

#define HIDDEN_NAME "[hidden]"

enum {
    FOCUSED = 1 << FILTER_FOCUS,
    IGNORED = 1 << FILTER_IGNORE,
    HIDDEN = 1 << FILTER_HIDE,
    PRUNED = 1 << FILTER_PRUNE,
    TRUNCATED = 1 << FILTER_KINDS,
    /* The most frames in a cycle of calls that --collapse-recursion finds. */
    LONGEST_CYCLE = 16,
};

#define PATTERN_OPTION(option, kind, text)                                                                             \
    {                                                                                                                  \
        .name = (option), .type = OPTION_TEXTS, .offset = offsetof(struct filter_options, patterns[kind]),             \
        .argument = "REGEX", .help = (text), .common = true                                                            \
    }

/* The first rows are in the order of enum filter_kind. */
static const struct option_spec specs[] = {
    PATTERN_OPTION("focus", FILTER_FOCUS, "keep only the stacks that have a matching frame"),
    PATTERN_OPTION("ignore", FILTER_IGNORE, "drop the stacks that have a matching frame"),
    PATTERN_OPTION("hide", FILTER_HIDE, "drop matching frames; their time goes to the caller"),
    PATTERN_OPTION("prune", FILTER_PRUNE, "drop what matching frames call"),
    {.name = "collapse-recursion",
     .type = OPTION_FLAG,
     .offset = offsetof(struct filter_options, collapse_recursion),
     .help = "show a repeated call, or cycle of calls, once",
     .common = true},
    {0},
};

const struct option_group filter_group = {.title = "Filters", .specs = specs, .size = sizeof(struct filter_options)};

struct rule {
    enum filter_kind kind;
    struct pattern *pattern;
};

struct filter {
    ARRAY(struct rule) rules;
    uint8_t required; /* FOCUSED or 0 */
    bool collapse_recursion;
};

struct filter *filter_create(const struct filter_options *options, struct error *error)
{
    struct filter *filter = memory_alloc(1, sizeof *filter);
    filter->required = options->patterns[FILTER_FOCUS].count ? FOCUSED : 0;
    filter->collapse_recursion = options->collapse_recursion;
    for (enum filter_kind kind = 0; kind < FILTER_KINDS; kind++) {
        for (size_t i = 0; i < options->patterns[kind].count; i++) {
            struct pattern *pattern = pattern_create(options->patterns[kind].items[i], error);
            if (!pattern) {
                error_prepend(error, "--%s", specs[kind].name);
                filter_destroy(filter);
                return NULL;
            }
            ARRAY_PUSH(&filter->rules, (struct rule){kind, pattern});
        }
    }
    return filter;
}

void filter_destroy(struct filter *filter)
{
    if (!filter)
        return;
    for (size_t i = 0; i < filter->rules.count; i++)
        pattern_destroy(filter->rules.items[i].pattern);
    free(filter->rules.items);
    free(filter);
}

bool filter_check(const struct filter *filter, struct error *error)
{
    for (size_t i = 0; i < filter->rules.count; i++)
        if (!pattern_check(filter->rules.items[i].pattern, specs[filter->rules.items[i].kind].name, error))
            return false;
    return true;
}

void filter_warn_of_unused(const struct filter *filter, const struct diagnostics *diagnostics)
{
    for (size_t i = 0; i < filter->rules.count; i++)
        pattern_warn_if_unused(filter->rules.items[i].pattern, specs[filter->rules.items[i].kind].name, diagnostics);
}

static uint8_t *mark_frames(const struct filter *filter, const struct profile *profile)
{
    uint8_t *marks = memory_alloc(profile_frame_count(profile), 1);
    for (size_t i = 0; i < filter->rules.count; i++) {
        struct rule rule = filter->rules.items[i];
        pattern_mark_frames(rule.pattern, profile, rule.kind == FILTER_PRUNE ? PATTERN_NAMES : PATTERN_NAMES_AND_PATHS,
                            marks, (uint8_t)(1 << rule.kind));
    }
    for (frame_id id = 1; id < profile_frame_count(profile); id++)
        if (span_equal(profile_frame_name(profile, id), SPAN(TRUNCATED_NAME)))
            marks[id] |= TRUNCATED;
    return marks;
}

static void scale_count(uint64_t *count, uint64_t kept, uint64_t all)
{
    if (all && kept < all)
        *count = (uint64_t)roundl((long double)*count * kept / all);
}

/* Folded text does not count samples by stack, so what is left of each count follows from the weights. The arrays hold
 * the weight of whole stacks, then that of truncated ones. */
static void scale_counts(uint64_t *counts, const uint64_t kept[2], const uint64_t all[2])
{
    static const enum fact_count shared[] = {COUNT_SAMPLES,     COUNT_FRAMES,         COUNT_NAMED,
                                             COUNT_LOST,        COUNT_UNSEEN_KERNEL,  COUNT_SAMPLED_TIME,
                                             COUNT_KERNEL_TIME, COUNT_UNSAMPLED_TIME, COUNT_LOST_TIME};
    bool counted = counts[COUNT_SAMPLES] && kept[0] + kept[1];
    for (size_t i = 0; i < COUNT_OF(shared); i++)
        scale_count(&counts[shared[i]], kept[0] + kept[1], all[0] + all[1]);
    if (counted && !counts[COUNT_SAMPLES])
        counts[COUNT_SAMPLES] = 1;
    scale_count(&counts[COUNT_WHOLE], kept[0], all[0]);
    scale_count(&counts[COUNT_TRUNCATED], kept[1], all[1]);
    if (counts[COUNT_WHOLE] > counts[COUNT_SAMPLES])
        counts[COUNT_WHOLE] = counts[COUNT_SAMPLES];
}

/* For each stack, the one that its weight goes to: itself, the caller that it is pruned to, or none. */
static stack_id *select_stacks(const struct profile *profile, const uint8_t *marks, uint8_t required, uint64_t *counts)
{
    size_t count = profile_stack_count(profile);
    stack_id *targets = memory_alloc(count, sizeof *targets);
    uint8_t *met = memory_alloc(count, 1);
    for (stack_id id = 1; id < count; id++) {
        struct stack stack = profile_stack(profile, id);
        met[id] = met[stack.parent] | marks[stack.frame];
        targets[id] = met[id] & PRUNED && !(marks[stack.frame] & PRUNED) ? targets[stack.parent] : id;
    }
    uint64_t kept[2] = {0}, all[2] = {0};
    for (stack_id id = 0; id < count; id++) {
        uint64_t weight = profile_weight(profile, id);
        bool truncated = met[id] & TRUNCATED;
        all[truncated] += weight;
        if (weight && (met[id] & (FOCUSED | IGNORED)) == required)
            kept[truncated] += weight;
        else
            targets[id] = DROPPED_STACK;
    }
    scale_counts(counts, kept, all);
    free(met);
    return targets;
}

/* Adds a call, unless it ends a cycle that has just been run: then the stack goes back to the first round. The newer
 * frame is the one kept, since its line is where the time goes. */
static stack_id add_without_repeat(struct profile *profile, stack_id parent, frame_id frame)
{
    string_id names[2 * LONGEST_CYCLE] = {profile_frame(profile, frame)->name};
    stack_id callers[2 * LONGEST_CYCLE] = {parent};
    size_t depth = 1;
    for (; depth < COUNT_OF(names) && callers[depth - 1] != ROOT_STACK; depth++) {
        struct stack stack = profile_stack(profile, callers[depth - 1]);
        names[depth] = profile_frame(profile, stack.frame)->name;
        callers[depth] = stack.parent;
    }
    for (size_t length = 1; 2 * length <= depth; length++)
        if (memcmp(names, names + length, length * sizeof names[0]) == 0)
            return profile_add_stack(profile, callers[length], frame);
    return profile_add_stack(profile, parent, frame);
}

static bool *stacks_in_use(const struct profile *profile, const stack_id *targets)
{
    size_t count = profile_stack_count(profile);
    bool *used = memory_alloc(count, sizeof *used);
    for (stack_id id = (stack_id)count - 1; id > 0; id--) {
        if (targets[id] != DROPPED_STACK)
            used[targets[id]] = true;
        used[profile_stack(profile, id).parent] |= used[id];
    }
    return used;
}

static struct profile *rebuild(const struct filter *filter, const struct profile *from)
{
    struct profile *into = profile_create();
    into->facts = from->facts;
    size_t count = profile_stack_count(from);
    uint8_t *marks = mark_frames(filter, from);
    stack_id *targets = select_stacks(from, marks, filter->required, into->facts.counts);
    bool *used = stacks_in_use(from, targets);
    stack_id *copies = memory_alloc(count, sizeof *copies);
    frame_id *frames = memory_alloc(profile_frame_count(from), sizeof *frames);

    for (stack_id id = 1; id < count; id++) {
        struct stack stack = profile_stack(from, id);
        copies[id] = copies[stack.parent];
        if (!used[id] || marks[stack.frame] & HIDDEN)
            continue;
        if (!frames[stack.frame])
            frames[stack.frame] = profile_import_frame(into, from, profile_frame(from, stack.frame));
        copies[id] = filter->collapse_recursion ? add_without_repeat(into, copies[id], frames[stack.frame])
                                                : profile_add_stack(into, copies[id], frames[stack.frame]);
    }
    for (stack_id id = 1; id < count; id++) {
        if (targets[id] != DROPPED_STACK)
            targets[id] = copies[targets[id]];
        if (targets[id] == ROOT_STACK)
            targets[id] = profile_add_stack(into, ROOT_STACK, profile_add_named(into, SPAN(HIDDEN_NAME), FRAME_NATIVE));
    }
    profile_import_weights(into, from, targets);
    free(frames);
    free(copies);
    free(used);
    free(targets);
    free(marks);
    return into;
}

struct profile *filter_apply(const struct filter *filter, const struct profile *profile)
{
    if (!filter->rules.count && !filter->collapse_recursion)
        return NULL;
    struct profile *filtered = rebuild(filter, profile);
    if (!filter->collapse_recursion)
        return filtered;
    /* Going back in a cycle leaves stacks that lead to no weight, and a plain copy drops those. */
    struct profile *compact = rebuild(&(struct filter){0}, filtered);
    profile_destroy(filtered);
    return compact;
}
