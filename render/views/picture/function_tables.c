#include "render/views/picture/function_tables.h"

#include <stdlib.h>

#include "formats/core/text.h"
#include "formats/model/transform.h"
#include "render/analysis/outermost.h"
#include "render/views/picture/changes.h"

/* For the whole profile's table, and again for all the others together. */
#define TABLE_BYTES 1000000
#define MOST_FIRST_FRAMES 64

struct function_sum {
    string_id name;
    uint64_t self, total;
};

static int compare_sums(const void *a, const void *b, void *profile)
{
    const struct function_sum *left = a, *right = b;
    if (left->total != right->total)
        return COMPARE(right->total, left->total);
    return span_compare(profile_string(profile, left->name), profile_string(profile, right->name));
}

/* One for each of the profile's strings, the heaviest first. */
static struct function_sum *sum_functions(const struct profile *profile, size_t count)
{
    struct function_sum *sums = memory_alloc(count, sizeof *sums);
    uint64_t *totals = profile_sum_subtrees(profile);
    bool *outermost = outermost_calls(profile);
    for (stack_id id = 1; id < profile_stack_count(profile); id++) {
        string_id name = profile_stack_name(profile, id);
        sums[name].name = name;
        sums[name].self += profile_weight(profile, id);
        sums[name].total += outermost[id] ? totals[id] : 0;
    }
    free(totals);
    free(outermost);
    qsort_r(sums, count, sizeof *sums, compare_sums, (void *)profile);
    return sums;
}

static void add_verdict(struct buffer *out, const char *key, const struct comparison *comparison, string_id name,
                        enum measure measure)
{
    struct change change = comparison_of_function(comparison, name, measure);
    buffer_format(out, ",\"%s\":[%.15g,%.15g,%.6g,%.6g,%d]", key, change.before, change.after, change.low, change.high,
                  changes_shade(comparison, &change));
}

static void add_table(struct buffer *out, const struct profile *profile, const struct comparison *comparison,
                      size_t room)
{
    size_t count = interner_count(&profile->strings), start = out->size;
    struct function_sum *sums = sum_functions(profile, count);
    buffer_add_byte(out, '[');
    for (size_t i = 0; i < count && sums[i].total && out->size - start < room; i++) {
        buffer_format(out, "%s{\"name\":", i ? "," : "");
        text_add_json(out, profile_string(profile, sums[i].name));
        if (comparison) {
            add_verdict(out, "self", comparison, sums[i].name, MEASURE_SELF);
            add_verdict(out, "total", comparison, sums[i].name, MEASURE_TOTAL);
        } else {
            buffer_format(out, ",\"self\":[%.15g],\"total\":[%.15g]", profile_amount(profile, sums[i].self),
                          profile_amount(profile, sums[i].total));
        }
        buffer_add_byte(out, '}');
    }
    buffer_add_byte(out, ']');
    free(sums);
}

/* The table that --focus on one first frame would give. */
static void add_part(struct buffer *out, const struct picture *picture, stack_id first, size_t room)
{
    const struct profile *whole = picture->profile;
    struct profile *part = profile_create();
    part->facts = whole->facts;
    part->facts.time_order = false;
    stack_id *targets = memory_alloc(profile_stack_count(whole), sizeof *targets);
    targets[ROOT_STACK] = DROPPED_STACK;
    for (stack_id id = 1; id < profile_stack_count(whole); id++) {
        struct stack stack = profile_stack(whole, id);
        stack_id caller = id == first ? ROOT_STACK : targets[stack.parent];
        targets[id] =
            caller == DROPPED_STACK
                ? DROPPED_STACK
                : profile_add_stack(part, caller, profile_import_frame(part, whole, profile_frame(whole, stack.frame)));
    }
    if (picture->comparison) {
        struct comparison *comparison = comparison_regroup(picture->comparison, part, targets);
        add_table(out, part, comparison, room);
        comparison_destroy(comparison);
    } else {
        profile_import_weights(part, whole, targets);
        add_table(out, part, NULL, room);
        profile_destroy(part);
    }
    free(targets);
}

struct first_frame {
    uint64_t total;
    uint32_t frame;
    stack_id stack;
};

static int compare_firsts(const void *a, const void *b)
{
    const struct first_frame *left = a, *right = b;
    return left->total != right->total ? COMPARE(right->total, left->total) : COMPARE(left->frame, right->frame);
}

void function_tables_add(struct buffer *out, const struct picture *picture)
{
    buffer_add(out, SPAN("\"0\":"));
    add_table(out, picture->profile, picture->comparison, TABLE_BYTES);

    const struct outline *outline = &picture->outline;
    struct first_frame *firsts = memory_alloc(outline->frames.count, sizeof *firsts);
    for (uint32_t i = 1; i < outline->count; i = outline->nodes[i].end) {
        const struct outline_node *node = outline->nodes + i;
        if (node->frame != OUTLINE_MERGED)
            firsts[node->frame] =
                (struct first_frame){firsts[node->frame].total + node->total, node->frame, node->stack};
    }
    memory_sort(firsts, outline->frames.count, sizeof *firsts, compare_firsts);
    size_t count = 0;
    while (count < MOST_FIRST_FRAMES && firsts[count].total)
        count++;
    for (size_t i = 0; i < count && count > 1 && picture->profile->facts.root != ROOT_NONE; i++) {
        buffer_format(out, ",\"%u\":", firsts[i].frame);
        add_part(out, picture, firsts[i].stack, TABLE_BYTES / count);
    }
    free(firsts);
}
