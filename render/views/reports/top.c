#include "render/views/reports/top.h"

#include "render/analysis/sampling.h"
#include "render/views/reports/changes.h"
#include "render/views/reports/costs.h"
#include "render/views/reports/row_limits.h"

struct top_options {
    int grouping;
    bool by_total;
};

static const char *const groupings[] = {"function", "line", "file", "module", NULL};

static const struct option_spec specs[] = {
    {.name = "by",
     .type = OPTION_CHOICE,
     .offset = offsetof(struct top_options, grouping),
     .argument = "WHAT",
     .help = "sum by function (default), line, file or module",
     .choices = groupings},
    {.name = "cum",
     .type = OPTION_FLAG,
     .offset = offsetof(struct top_options, by_total),
     .help = "sort by cum, the cost with callees"},
    {0},
};

static const struct option_group top_group = {.title = "top", .specs = specs, .size = sizeof(struct top_options)};

static void add_share_and_error(struct table *table, struct sampling sampling, uint64_t weight)
{
    table_weight(table, weight);
    table_share(table, weight);
    table_text(table, "±%.2f", 100 * sampling_error(sampling, share_of(table->profile, weight)));
}

static void add_rows(struct table *table, const struct costs *costs, struct row_limits limits, struct sampling sampling)
{
    size_t shown = 0;
    uint64_t sum = 0;
    for (size_t i = 0; i < costs->count && shown < limits.count; i++) {
        const struct cost *cost = &costs->items[i];
        if (cost->total < limits.least_weight)
            continue;
        shown++;
        sum += cost->self;
        add_share_and_error(table, sampling, cost->self);
        table_share(table, sum);
        add_share_and_error(table, sampling, cost->total);
        table_end_with_name(table, cost->label, STYLE_PLAIN);
    }
    if (shown < costs->count) {
        buffer_format(&table->cell, "%zu more, with %.2f%% flat; --nodecount 0 shows all", costs->count - shown,
                      100 * share_of(table->profile, profile_total_weight(table->profile) - sum));
        table_end_row(table, SPAN(""), STYLE_FAINT);
    }
}

bool top_fill(struct table *table, const struct view_input *input, size_t most_rows, struct error *error)
{
    const struct top_options *options = options_values(input->options, &top_group);
    if (!costs_can_group(input->profile, options->grouping))
        return error_set(error, "this profile does not tell a frame's %s; `fold %s` keeps that",
                         groupings[options->grouping], options->grouping == BY_MODULE ? "--instructions" : "--lines");
    CLEANUP(costs_deinit) struct costs costs;
    costs_init(&costs, input->profile, options->grouping);
    if (options->by_total)
        costs_sort_by_total(&costs);
    struct sampling sampling = sampling_of(input->profile);
    sampling_warn_if_implausible(sampling, NULL, input->diagnostics);
    table_heading(table);
    table_titles(table, (const char *const[]){"flat", "flat%", "±95%", "sum%", "cum", "cum%", "±95%", "name", NULL});
    add_rows(table, &costs, row_limits_of(input, most_rows, DEFAULT_NODE_FRACTION), sampling);
    return true;
}

static bool write_top(const struct view_input *input, FILE *stream, struct error *error)
{
    const struct top_options *options = options_values(input->options, &top_group);
    CLEANUP(table_deinit) struct table table = table_for(input);
    if (input->comparison && options->grouping != BY_FUNCTION)
        return error_usage(error, "a diff is by function, since lines and files move between versions; leave out --by");
    if (input->comparison)
        changes_fill(&table, input);
    else if (!top_fill(&table, input, 0, error))
        return false;
    table_flush(&table, stream);
    return true;
}

const struct view view_top = {
    .name = "top",
    .summary = "the most costly functions, lines, files or modules",
    .groups = (const struct option_group *const[]){&row_limits_group, &top_group, NULL},
    .shows_diff = true,
    .write = write_top,
};
