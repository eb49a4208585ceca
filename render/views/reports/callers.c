/* For each function that --focus names, who calls it and what it calls. */
#include <stdlib.h>

#include "render/views/reports/calls.h"
#include "render/views/reports/focus.h"
#include "render/views/reports/row_limits.h"
#include "render/views/reports/table.h"

enum {
    DEFAULT_FUNCTIONS = 20
};

static bool check_focus(const struct options *options, struct error *error)
{
    return focus_is_given(options) || error_usage(error, "--to callers needs --focus REGEX, to say whose callers");
}

static void add_neighbours(struct table *table, const struct costs *costs, const struct calls *calls, size_t place,
                           bool callers, uint64_t least)
{
    for (size_t i = 0; i < calls->count && calls->items[i].weight >= least; i++) {
        struct call call = calls->items[i];
        if ((callers ? call.callee : call.caller) != place || (!callers && call.callee == place))
            continue;
        table_text(table, "%s", call.caller == call.callee ? "recursion" : callers ? "caller" : "callee");
        table_weight(table, call.weight);
        table_text(table, "%.2f%%", 100 * (double)call.weight / (double)costs->items[place].total);
        table_end_row(table, costs->items[callers ? call.caller : call.callee].label, STYLE_PLAIN);
    }
}

static void add_function(struct table *table, const struct costs *costs, const struct calls *calls, size_t place,
                         uint64_t least)
{
    const struct cost *cost = &costs->items[place];
    table_end_row(table, SPAN(""), STYLE_PLAIN);
    add_neighbours(table, costs, calls, place, true, least);
    table_text(table, "function");
    table_weight(table, cost->total);
    table_text(table, "100.00%%");
    table_end_row(table, cost->label, STYLE_STRONG);
    if (cost->self) {
        table_text(table, "flat");
        table_weight(table, cost->self);
        table_text(table, "%.2f%%", 100 * (double)cost->self / (double)cost->total);
        table_end_row(table, SPAN(""), STYLE_PLAIN);
    }
    add_neighbours(table, costs, calls, place, false, least);
}

static bool write_callers(const struct view_input *input, FILE *stream, struct error *error)
{
    (void)error;
    CLEANUP(costs_deinit) struct costs costs;
    costs_init(&costs, input->profile, BY_FUNCTION);
    costs_sort_by_total(&costs);
    CLEANUP(calls_deinit) struct calls calls;
    calls_init(&calls, input->profile, &costs, costs.count);
    uint8_t *marks = focus_mark_frames(input), *focused = memory_alloc(costs.key_count, 1);
    for (frame_id id = 1; id < profile_frame_count(input->profile); id++)
        focused[costs.key_of_frame[id]] |= marks[id];

    struct row_limits limits = row_limits_of(input, DEFAULT_FUNCTIONS, 0);
    CLEANUP(table_deinit) struct table table = table_for(input);
    table_heading(&table);
    size_t shown = 0, left = 0;
    for (size_t place = 0; place < costs.count; place++) {
        if (!focused[costs.items[place].key])
            continue;
        if (shown == limits.count || costs.items[place].total < limits.least_weight) {
            left++;
            continue;
        }
        add_function(&table, &costs, &calls, place, limits.least_weight);
        shown++;
    }
    if (left) {
        buffer_format(&table.cell, "%zu more functions match; --nodecount 0 shows all", left);
        table_end_row(&table, SPAN(""), STYLE_FAINT);
    }
    table_flush(&table, stream);
    free(focused);
    free(marks);
    return true;
}

const struct view view_callers = {
    .name = "callers",
    .summary = "the callers and callees of the functions that --focus names",
    .groups = (const struct option_group *const[]){&row_limits_group, NULL},
    .check = check_focus,
    .write = write_callers,
};
