#include "render/views/reports/changes.h"

#include <math.h>
#include <stdlib.h>

#include "formats/model/amount.h"
#include "render/analysis/diff/noise.h"
#include "render/views/reports/row_limits.h"

static double size_of(struct change change)
{
    return fabs(change.after - change.before);
}

/* Among equals the function whose other measure changed more comes first, which puts a callee before its callers. */
static int compare_changes(const void *a, const void *b)
{
    const struct function_change *first = a, *second = b;
    enum measure measure = first->ranked_by;
    if (first->by[measure].beyond_noise != second->by[measure].beyond_noise)
        return first->by[measure].beyond_noise ? -1 : 1;
    if (size_of(first->by[measure]) != size_of(second->by[measure]))
        return COMPARE(size_of(second->by[measure]), size_of(first->by[measure]));
    if (size_of(first->by[!measure]) != size_of(second->by[!measure]))
        return COMPARE(size_of(second->by[!measure]), size_of(first->by[!measure]));
    return span_compare(first->name, second->name);
}

void changes_init(struct changes *changes, const struct comparison *comparison)
{
    *changes = (struct changes){0};
    for (string_id name = 0; name < interner_count(&comparison->profile->strings); name++) {
        struct change total = comparison_of_function(comparison, name, MEASURE_TOTAL);
        if (total.before > 0 || total.after > 0)
            ARRAY_PUSH(changes,
                       (struct function_change){profile_string(comparison->profile, name),
                                                {total, comparison_of_function(comparison, name, MEASURE_SELF)},
                                                comparison->colour_by});
    }
    memory_sort(changes->items, changes->count, sizeof changes->items[0], compare_changes);
}

void changes_deinit(struct changes *changes)
{
    free(changes->items);
}

static void add_heading(struct table *table, const struct comparison *comparison, struct change whole)
{
    const struct profile_facts *facts = &comparison->profile->facts;
    struct buffer *line = &table->cell;
    for (enum side side = 0; side < SIDES; side++) {
        size_t runs = comparison->sides[side].runs;
        buffer_add(line, side == SIDE_BEFORE ? SPAN("Before ") : SPAN(", after "));
        amount_add(line, side == SIDE_BEFORE ? whole.before : whole.after, facts->unit, facts->event);
        if (runs > 1)
            buffer_format(line, " (mean of %zu runs)", runs);
    }
    if (comparison->normalized)
        buffer_add(line, SPAN(", scaled to the same total"));
    const struct noise *noise = &comparison->measurements->noise;
    if (noise->paired)
        buffer_format(line, "; paired, and the rounds vary by %.1f%%", 100 * comparison_drift(comparison));
    else
        buffer_format(line, "; drift %.1f%% (%s)", 100 * comparison_drift(comparison),
                      noise_is_measured(noise) ? "measured" : "assumed");
    table_end_row(table, SPAN(""), STYLE_PLAIN);
    for (enum resource resource = 0; resource < RESOURCES; resource++) {
        if (comparison->resources[resource].known) {
            resource_add(line, resource, "", comparison->resources[resource].change);
            table_end_row(table, SPAN(""), STYLE_PLAIN);
        }
    }
    buffer_format(
        line, "%s of each function; percentages are of the total before; low and high bound all changes at %g%%",
        comparison->colour_by == MEASURE_SELF ? "Flat (own) cost" : "Cum (total) cost", 100 * (1 - NOISE_RISK));
    table_end_row(table, SPAN(""), STYLE_FAINT);
}

static void add_percent(struct table *table, double amount, double base)
{
    if (base > 0)
        table_text(table, "%+.2f%%", 100 * amount / base);
    else
        table_text(table, ".");
}

static void add_row(struct table *table, const struct function_change *function, double base)
{
    struct change change = function->by[function->ranked_by], other = function->by[!function->ranked_by];
    bool grew = change.after > change.before;
    table_amount(table, change.before);
    table_amount(table, change.after);
    table_difference(table, change.after - change.before);
    add_percent(table, change.after - change.before, base);
    add_percent(table, change.low, base);
    add_percent(table, change.high, base);
    add_percent(table, other.after - other.before, base);
    if (!change.beyond_noise)
        table_text(table, "%s", size_of(change) > 0 ? "noise" : "same");
    else if (grew)
        table_text(table, "%s", function->by[MEASURE_TOTAL].before > 0 ? "grew" : "new");
    else
        table_text(table, "%s", function->by[MEASURE_TOTAL].after > 0 ? "shrank" : "gone");
    table_end_with_name(table, function->name, !change.beyond_noise ? STYLE_FAINT : grew ? STYLE_GREW : STYLE_SHRANK);
}

void changes_fill(struct table *table, const struct view_input *input)
{
    const struct comparison *comparison = input->comparison;
    struct change whole = comparison_of_stack(comparison, ROOT_STACK, MEASURE_TOTAL);
    struct row_limits limits = row_limits_of(input, 0, DEFAULT_NODE_FRACTION);
    double least = limits.least_weight > 1 ? profile_amount(input->profile, limits.least_weight) : 0;
    CLEANUP(changes_deinit) struct changes changes;
    changes_init(&changes, comparison);
    add_heading(table, comparison, whole);
    const char *other = comparison->colour_by == MEASURE_SELF ? "cum-change%" : "flat-change%";
    table_titles(table, (const char *const[]){"before", "after", "change", "change%", "low", "high", other, "result",
                                              "name", NULL});
    size_t shown = 0;
    for (size_t i = 0; i < changes.count && shown < limits.count; i++) {
        struct change change = changes.items[i].by[comparison->colour_by];
        if ((change.beyond_noise && !comparison->ignores_noise) || fmax(change.before, change.after) >= least) {
            add_row(table, &changes.items[i], whole.before);
            shown++;
        }
    }
    table_left_out(table, changes.count - shown);
}
