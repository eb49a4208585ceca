#include "render/reports/listing.h"

#include <stdlib.h>

#include "formats/core/map.h"
#include "render/outermost.h"
#include "render/reports/extent.h"
#include "render/reports/focus.h"

enum {
    DEFAULT_FUNCTIONS = 10
};

/* Functions and spots are numbered from 1 while they are gathered. */
struct gathering {
    struct listing *listing;
    const struct profile *profile;
    enum listing_kind kind;
    struct map function_ids;
    struct interner spot_ids;
    uint32_t *functions, *spots; /* by stack */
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

static uint32_t add_spot(struct gathering *gathering, uint32_t function, uint64_t position)
{
    const uint64_t key[] = {function, position};
    uint32_t id = interner_add(&gathering->spot_ids, (struct span){(const char *)key, sizeof key});
    if (id > gathering->listing->spots.count)
        ARRAY_PUSH(&gathering->listing->spots, (struct spot){.function = function, .position = position});
    return id;
}

/* An inlined frame has its host's address, and its instruction is in the host's code. */
static void place_stack(struct gathering *gathering, stack_id id, const uint8_t *focused)
{
    const struct profile *profile = gathering->profile;
    struct stack stack = profile_stack(profile, id);
    const struct frame *frame = profile_frame(profile, stack.frame);
    bool by_line = gathering->kind == LISTING_LINES;
    if (!by_line && frame->kind == FRAME_INLINED && gathering->spots[stack.parent]) {
        gathering->functions[id] = gathering->functions[stack.parent];
        gathering->spots[id] = gathering->spots[stack.parent];
    } else if (by_line ? frame->file && frame->line : frame->module && frame->has_address) {
        gathering->functions[id] = add_function(gathering, frame->name, by_line ? frame->file : frame->module);
        gathering->spots[id] = add_spot(gathering, gathering->functions[id], by_line ? frame->line : frame->address);
    } else {
        return;
    }
    gathering->listing->functions.items[gathering->functions[id] - 1].focused |= focused[stack.frame];
    struct spot *spot = &gathering->listing->spots.items[gathering->spots[id] - 1];
    if (!spot->frame || spot->frame == profile_stack(profile, stack.parent).frame)
        spot->frame = stack.frame;
}

static void sum_costs(const struct gathering *gathering)
{
    const struct profile *profile = gathering->profile;
    struct listing *listing = gathering->listing;
    uint64_t *totals = profile_sum_subtrees(profile);
    bool *first_call = outermost_stacks(profile, gathering->functions, listing->functions.count + 1);
    bool *first_visit = outermost_stacks(profile, gathering->spots, listing->spots.count + 1);
    for (stack_id id = 1; id < profile_stack_count(profile); id++) {
        if (!gathering->spots[id])
            continue;
        struct listed_function *function = &listing->functions.items[gathering->functions[id] - 1];
        struct spot *spot = &listing->spots.items[gathering->spots[id] - 1];
        function->self += profile_weight(profile, id);
        spot->self += profile_weight(profile, id);
        function->total += first_call[id] ? totals[id] : 0;
        spot->total += first_visit[id] ? totals[id] : 0;
    }
    free(first_visit);
    free(first_call);
    free(totals);
}

static int compare_spots(const void *a, const void *b)
{
    const struct spot *first = a, *second = b;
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
    memory_sort(listing->spots.items, listing->spots.count, sizeof listing->spots.items[0], compare_spots);
    for (size_t i = 0; i < listing->spots.count; i++) {
        struct listed_function *function = &listing->functions.items[listing->spots.items[i].function - 1];
        if (!function->spot_count++)
            function->spots = &listing->spots.items[i];
    }
    memory_sort(listing->functions.items, listing->functions.count, sizeof listing->functions.items[0],
                compare_functions);
    struct extent extent =
        extent_of(input, DEFAULT_FUNCTIONS, focus_is_given(input->options) ? 0 : DEFAULT_NODE_FRACTION);
    for (size_t i = 0; i < listing->functions.count && listing->functions.items[i].focused; i++) {
        if (listing->shown < extent.count && listing->functions.items[i].total >= extent.least_weight)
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
                                  .spots = memory_alloc(count, sizeof(uint32_t))};
    uint8_t *focused = focus_mark_frames(input);
    ARRAY_RESERVE(&listing->functions, 1);
    ARRAY_RESERVE(&listing->spots, 1);
    for (stack_id id = 1; id < count; id++)
        place_stack(&gathering, id, focused);
    sum_costs(&gathering);
    choose_functions(listing, input);
    free(focused);
    free(gathering.functions);
    free(gathering.spots);
    map_deinit(&gathering.function_ids);
    interner_deinit(&gathering.spot_ids);

    if (listing->shown || listing->left_out || !profile_total_weight(input->profile))
        return true;
    const char *what = listing->spots.count ? "what --focus names" : "this profile";
    if (kind == LISTING_LINES)
        return error_set(error, "%s has no source lines; build with -g, and use `fold --lines`", what);
    return error_set(error, "%s has no addresses; use `fold --instructions`", what);
}

void listing_deinit(struct listing *listing)
{
    free(listing->functions.items);
    free(listing->spots.items);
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
