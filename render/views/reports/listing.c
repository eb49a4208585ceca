#include "render/views/reports/listing.h"

#include <stdlib.h>

#include "formats/core/map.h"
#include "render/analysis/outermost.h"
#include "render/views/reports/focus.h"
#include "render/views/reports/row_limits.h"

enum {
    DEFAULT_FUNCTIONS = 10
};

/* Functions and costs are numbered from 1 while they are gathered. */
struct gathering {
    struct listing *listing;
    const struct profile *profile;
    enum listing_kind kind;
    struct map function_ids;
    struct interner cost_ids;
    uint32_t *functions, *costs; /* by stack */
};

static uint32_t add_function(struct gathering *gathering, string_id name, uint32_t container)
{
    uint64_t *id = map_slot(&gathering->function_ids, (uint64_t)name << 32 | container);
    if (!*id) {
        ARRAY_PUSH(&gathering->listing->functions,
                   (struct listed_function){name, container, .text = profile_string(gathering->profile, name)});
        *id = gathering->listing->functions.count;
    }
    return (uint32_t)*id;
}

static uint32_t add_cost(struct gathering *gathering, uint32_t function, uint64_t position)
{
    const uint64_t key[] = {function, position};
    uint32_t id = interner_add(&gathering->cost_ids, (struct span){(const char *)key, sizeof key});
    if (id > gathering->listing->costs.count)
        ARRAY_PUSH(&gathering->listing->costs, (struct position_cost){.function = function, .position = position});
    return id;
}

/* An inlined frame has its host's address, and its instruction is in the host's code. */
static void place_stack(struct gathering *gathering, stack_id id, const uint8_t *focused)
{
    const struct profile *profile = gathering->profile;
    struct stack stack = profile_stack(profile, id);
    const struct frame *frame = profile_frame(profile, stack.frame);
    bool by_line = gathering->kind == LISTING_LINES;
    if (!by_line && frame->kind == FRAME_INLINED && gathering->costs[stack.parent]) {
        gathering->functions[id] = gathering->functions[stack.parent];
        gathering->costs[id] = gathering->costs[stack.parent];
    } else if (by_line ? frame->file && frame->line : frame->module && frame->has_address) {
        gathering->functions[id] = add_function(gathering, frame->name, by_line ? frame->file : frame->module);
        gathering->costs[id] = add_cost(gathering, gathering->functions[id], by_line ? frame->line : frame->address);
    } else {
        return;
    }
    gathering->listing->functions.items[gathering->functions[id] - 1].focused |= focused[stack.frame];
    struct position_cost *cost = &gathering->listing->costs.items[gathering->costs[id] - 1];
    if (!cost->frame || cost->frame == profile_stack(profile, stack.parent).frame)
        cost->frame = stack.frame;
}

static void sum_costs(const struct gathering *gathering)
{
    const struct profile *profile = gathering->profile;
    struct listing *listing = gathering->listing;
    uint64_t *totals = profile_sum_subtrees(profile);
    bool *first_call = outermost_stacks(profile, gathering->functions, listing->functions.count + 1);
    bool *first_visit = outermost_stacks(profile, gathering->costs, listing->costs.count + 1);
    for (stack_id id = 1; id < profile_stack_count(profile); id++) {
        if (!gathering->costs[id])
            continue;
        struct listed_function *function = &listing->functions.items[gathering->functions[id] - 1];
        struct position_cost *cost = &listing->costs.items[gathering->costs[id] - 1];
        function->self += profile_weight(profile, id);
        cost->self += profile_weight(profile, id);
        function->total += first_call[id] ? totals[id] : 0;
        cost->total += first_visit[id] ? totals[id] : 0;
    }
    free(first_visit);
    free(first_call);
    free(totals);
}

static int compare_costs(const void *a, const void *b)
{
    const struct position_cost *first = a, *second = b;
    return first->function != second->function ? COMPARE(first->function, second->function)
                                               : COMPARE(first->position, second->position);
}

static int compare_functions(const void *a, const void *b)
{
    const struct listed_function *first = a, *second = b;
    if (first->focused != second->focused)
        return first->focused ? -1 : 1;
    if (first->self != second->self)
        return COMPARE(second->self, first->self);
    if (first->total != second->total)
        return COMPARE(second->total, first->total);
    int order = span_compare(first->text, second->text);
    return order ? order : COMPARE(first->container, second->container);
}

static void choose_functions(struct listing *listing, const struct view_input *input)
{
    memory_sort(listing->costs.items, listing->costs.count, sizeof listing->costs.items[0], compare_costs);
    for (size_t i = 0; i < listing->costs.count; i++) {
        struct listed_function *function = &listing->functions.items[listing->costs.items[i].function - 1];
        if (!function->cost_count++)
            function->costs = &listing->costs.items[i];
    }
    memory_sort(listing->functions.items, listing->functions.count, sizeof listing->functions.items[0],
                compare_functions);
    struct row_limits limits =
        row_limits_of(input, DEFAULT_FUNCTIONS, focus_is_given(input->options) ? 0 : DEFAULT_NODE_FRACTION);
    for (size_t i = 0; i < listing->functions.count && listing->functions.items[i].focused; i++) {
        if (listing->shown < limits.count && listing->functions.items[i].total >= limits.least_weight)
            listing->functions.items[listing->shown++] = listing->functions.items[i];
        else
            listing->left_out += listing->functions.items[i].total > 0;
    }
}

bool listing_init(struct listing *listing, const struct view_input *input, enum listing_kind kind, struct error *error)
{
    *listing = (struct listing){0};
    size_t count = profile_stack_count(input->profile);
    struct gathering gathering = {listing, input->profile, kind, .functions = memory_alloc(count, sizeof(uint32_t)),
                                  .costs = memory_alloc(count, sizeof(uint32_t))};
    uint8_t *focused = focus_mark_frames(input);
    ARRAY_RESERVE(&listing->functions, 1);
    ARRAY_RESERVE(&listing->costs, 1);
    for (stack_id id = 1; id < count; id++)
        place_stack(&gathering, id, focused);
    sum_costs(&gathering);
    choose_functions(listing, input);
    free(focused);
    free(gathering.functions);
    free(gathering.costs);
    map_deinit(&gathering.function_ids);
    interner_deinit(&gathering.cost_ids);

    if (listing->shown || listing->left_out || !profile_total_weight(input->profile))
        return true;
    const char *what = listing->costs.count ? "what --focus names" : "this profile";
    if (kind == LISTING_LINES)
        return error_set(error, "%s has no source lines; build with -g, and use `fold --lines`", what);
    return error_set(error, "%s has no addresses; use `fold --instructions`", what);
}

void listing_deinit(struct listing *listing)
{
    free(listing->functions.items);
    free(listing->costs.items);
}

void listing_add_title(struct table *table, const struct listed_function *function, struct span place)
{
    table_end_row(table, SPAN(""), STYLE_PLAIN);
    buffer_add(&table->cell, function->text);
    buffer_add(&table->cell, SPAN(" in "));
    buffer_add(&table->cell, place);
    buffer_format(&table->cell, ": flat %.2f%%, cum %.2f%%", 100 * share_of(table->profile, function->self),
                  100 * share_of(table->profile, function->total));
    table_end_row(table, SPAN(""), STYLE_STRONG);
}

void listing_add_rest(struct table *table, const struct listing *listing)
{
    if (!listing->left_out)
        return;
    table_end_row(table, SPAN(""), STYLE_PLAIN);
    buffer_format(&table->cell, "%zu more functions; choose with --focus, or show all with --nodecount 0",
                  listing->left_out);
    table_end_row(table, SPAN(""), STYLE_FAINT);
}

void listing_add_costs(struct table *table, uint64_t self, uint64_t total)
{
    table_cost(table, self);
    table_cost(table, total);
}

void listing_add_gap(struct table *table)
{
    for (int column = 0; column < 4; column++)
        table_text(table, "%s", "");
    table_text(table, "...");
    table_end_row(table, SPAN(""), STYLE_FAINT);
}
