/* The call tree from the root down, the heaviest callee first. */
#include <stdlib.h>

#include "formats/codecs/folded/frame_text.h"
#include "formats/model/tree.h"
#include "render/views/reports/row_limits.h"
#include "render/views/reports/table.h"

enum {
    /* Deeper frames are not indented further, and say their depth instead. */
    DEEPEST_INDENT = 48
};

struct branch {
    stack_id stack;
    size_t depth;
    uint64_t total;
    struct span name;
    uint32_t line;
};

struct branches {
    struct branch *items;
    size_t count, capacity;
};

/* The lightest first, since the list is taken from its end. */
static int compare_branches(const void *a, const void *b)
{
    const struct branch *first = a, *second = b;
    if (first->total != second->total)
        return COMPARE(first->total, second->total);
    int order = span_compare(second->name, first->name);
    return order                         ? order
           : first->line != second->line ? COMPARE(second->line, first->line)
                                         : COMPARE(second->stack, first->stack);
}

static int compare_weights(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)b, *(const uint64_t *)a);
}

/* The least total that leaves about `limits.count` rows: the heaviest, rather than the first. */
static uint64_t least_total(const struct tree *tree, size_t stacks, struct row_limits limits)
{
    if (limits.count >= stacks - 1)
        return limits.least_weight;
    uint64_t *totals = memory_alloc(stacks, sizeof *totals);
    memcpy(totals, tree->totals, stacks * sizeof *totals);
    memory_sort(totals, stacks, sizeof *totals, compare_weights);
    uint64_t least = totals[limits.count];
    free(totals);
    return least > limits.least_weight ? least : limits.least_weight;
}

static void push_callees(struct branches *pending, const struct profile *profile, const struct tree *tree,
                         struct branch caller, uint64_t least)
{
    size_t count, start = pending->count;
    const stack_id *callees = tree_children(tree, caller.stack, &count);
    for (size_t i = 0; i < count; i++) {
        frame_id frame = profile_stack(profile, callees[i]).frame;
        if (tree->totals[callees[i]] >= least)
            ARRAY_PUSH(pending,
                       (struct branch){callees[i], caller.depth + 1, tree->totals[callees[i]],
                                       profile_frame_name(profile, frame), profile_frame(profile, frame)->line});
    }
    if (pending->count > start)
        memory_sort(pending->items + start, pending->count - start, sizeof pending->items[0], compare_branches);
}

static void add_row(struct table *table, struct branch branch)
{
    table_cost(table, branch.total);
    table_cost(table, profile_weight(table->profile, branch.stack));
    buffer_format(&table->cell, "%*s", 2 * (int)(branch.depth < DEEPEST_INDENT ? branch.depth - 1 : DEEPEST_INDENT - 1),
                  "");
    if (branch.depth > DEEPEST_INDENT)
        buffer_format(&table->cell, "[%zu] ", branch.depth);
    frame_text_add(&table->cell, table->profile, profile_stack(table->profile, branch.stack).frame);
    table_end_row(table, SPAN(""), STYLE_PLAIN);
}

static bool write_tree(const struct view_input *input, FILE *stream, struct error *error)
{
    (void)error;
    const struct profile *profile = input->profile;
    CLEANUP(tree_deinit) struct tree tree;
    tree_init(&tree, profile);
    struct row_limits limits = row_limits_of(input, 0, DEFAULT_NODE_FRACTION);
    uint64_t least = least_total(&tree, profile_stack_count(profile), limits);
    CLEANUP(table_deinit) struct table table = table_for(input);
    table_heading(&table);
    table_titles(&table, (const char *const[]){"cum", "cum%", "flat", "flat%", "name", NULL});

    struct branches pending = {0};
    push_callees(&pending, profile, &tree, (struct branch){0}, least);
    uint64_t unseen = profile_total_weight(profile) - profile_weight(profile, ROOT_STACK);
    for (size_t shown = 0; pending.count && shown < limits.count; shown++) {
        struct branch branch = pending.items[--pending.count];
        add_row(&table, branch);
        unseen -= profile_weight(profile, branch.stack);
        push_callees(&pending, profile, &tree, branch, least);
    }
    free(pending.items);
    if (unseen) {
        buffer_format(&table.cell, "%.2f%% is in lighter calls; --nodecount 0 shows all",
                      100 * share_of(profile, unseen));
        table_end_row(&table, SPAN(""), STYLE_FAINT);
    }
    table_flush(&table, stream);
    return true;
}

const struct view view_tree = {
    .name = "tree",
    .summary = "the call tree, indented",
    .groups = (const struct option_group *const[]){&row_limits_group, NULL},
    .by_function = true,
    .write = write_tree,
};
