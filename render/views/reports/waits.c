/* How often and how long threads wait at each stack.
 *
 * A long wait is written in parts, which are joined again here. Where waits were timed, only the first part counts as a
 * sample. Where they were sampled, a later part begins exactly where the one before it ends. */
#include <math.h>
#include <stdlib.h>

#include "formats/codecs/folded/stack_text.h"
#include "formats/core/bisect.h"
#include "formats/core/map.h"
#include "formats/model/amount.h"
#include "render/views/reports/row_limits.h"
#include "render/views/reports/table.h"

enum {
    DEFAULT_STACKS = 20,
    WAKERS_OF_A_STACK = 3,
};

/* Several only where the timeline was made coarser. */
struct wait {
    stack_id sleeper;
    uint64_t start, end, sum, count;
};

struct row {
    const struct wait *first, *last; /* the shortest and the longest */
    uint64_t sum, count;
    struct buffer text;
};

struct waker {
    stack_id sleeper, stack;
    uint64_t sum;
};

struct report {
    const struct profile *profile;
    bool is_sampled;
    uint64_t sum, samples;
    stack_id *sleepers; /* by stack: the part of it below the waker's frames */
    ARRAY(struct wait) waits;
    ARRAY(struct row) rows;
    ARRAY(struct waker) wakers;
};

static void report_deinit(struct report *report)
{
    for (size_t i = 0; i < report->rows.count; i++)
        buffer_deinit(&report->rows.items[i].text);
    free(report->sleepers);
    free(report->waits.items);
    free(report->rows.items);
    free(report->wakers.items);
}

static stack_id *find_sleepers(const struct profile *profile)
{
    stack_id *sleepers = memory_alloc(profile_stack_count(profile), sizeof *sleepers);
    for (stack_id id = 1; id < profile_stack_count(profile); id++) {
        stack_id parent = profile_stack(profile, id).parent;
        struct span name = profile_string(profile, profile_stack_name(profile, id));
        bool is_waker =
            sleepers[parent] != parent || span_equal(name, SPAN(WOKEN_BY_NAME)) || span_equal(name, SPAN(HELD_BY_NAME));
        sleepers[id] = is_waker ? sleepers[parent] : id;
    }
    return sleepers;
}

static bool is_wait(const struct profile *profile, const struct timeline_step *step)
{
    return step->length && step->weight && activity_of_state(profile_label(profile, step->state)) == ACTIVITY_WAITING;
}

/* A profile that was merged from both kinds states no period. */
static bool is_sampled(const struct profile *profile)
{
    size_t count;
    const struct timeline_step *steps = profile_timeline(profile, &count);
    for (size_t i = 0; i < count && !profile->timeline.resolution; i++)
        if (steps[i].samples > 1)
            return true;
    return profile->facts.period || strcmp(profile->facts.event, "off-cpu") != 0;
}

/* In older recordings the parts do not quite meet. There, one of several samples is known not to be a first part. */
static bool continues(const struct report *report, const struct wait *wait, const struct timeline_step *step)
{
    uint64_t gap = step->time > wait->end ? step->time - wait->end : wait->end - step->time;
    if (wait->sleeper != report->sleepers[step->stack] || wait->count > 1)
        return false;
    if (!report->is_sampled)
        return gap == 0 && step->samples == 0;
    return gap == 0 || (step->samples > 1 && gap < step->length / step->samples / 2);
}

static void join_parts(struct report *report)
{
    CLEANUP(map_deinit) struct map latest_of_thread = {0};
    size_t count;
    const struct timeline_step *steps = profile_timeline(report->profile, &count);
    for (const struct timeline_step *step = steps; step < steps + count; step++) {
        if (!is_wait(report->profile, step))
            continue;
        uint64_t *latest = map_slot(&latest_of_thread, step->thread + UINT64_C(1));
        if (!*latest || !report->waits.items || !continues(report, &report->waits.items[*latest - 1], step)) {
            ARRAY_PUSH(&report->waits, (struct wait){report->sleepers[step->stack], step->time,
                                                     .count = report->is_sampled ? 1 : step->samples ?: 1});
            *latest = report->waits.count;
        }
        report->waits.items[*latest - 1].end = timeline_step_end(step);
        report->waits.items[*latest - 1].sum += step->weight;
        report->sum += step->weight;
        report->samples += step->samples;
    }
}

static uint64_t length_of(const struct wait *wait)
{
    return wait->sum / wait->count;
}

static int compare_waits(const void *left, const void *right)
{
    const struct wait *a = left, *b = right;
    return COMPARE(a->sleeper, b->sleeper) ?: COMPARE(length_of(a), length_of(b)) ?: COMPARE(b->start, a->start);
}

static int compare_rows(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    return COMPARE(b->sum, a->sum) ?: span_compare(buffer_span(&a->text), buffer_span(&b->text));
}

static void make_rows(struct report *report)
{
    memory_sort(report->waits.items, report->waits.count, sizeof *report->waits.items, compare_waits);
    for (const struct wait *wait = report->waits.items; wait < report->waits.items + report->waits.count; wait++) {
        if (wait == report->waits.items || wait[-1].sleeper != wait->sleeper) {
            struct row row = {.first = wait};
            stack_text_add(&row.text, report->profile, wait->sleeper);
            ARRAY_PUSH(&report->rows, row);
        }
        struct row *row = &report->rows.items[report->rows.count - 1];
        row->last = wait;
        row->sum += wait->sum;
        row->count += wait->count;
    }
    memory_sort(report->rows.items, report->rows.count, sizeof *report->rows.items, compare_rows);
}

static int compare_wakers(const void *left, const void *right)
{
    const struct waker *a = left, *b = right;
    return COMPARE(a->sleeper, b->sleeper) ?: COMPARE(b->sum, a->sum) ?: COMPARE(a->stack, b->stack);
}

static void find_wakers(struct report *report)
{
    for (stack_id id = 1; id < profile_stack_count(report->profile); id++)
        if (report->sleepers[id] != id && profile_weight(report->profile, id))
            ARRAY_PUSH(&report->wakers, (struct waker){report->sleepers[id], id, profile_weight(report->profile, id)});
    memory_sort(report->wakers.items, report->wakers.count, sizeof *report->wakers.items, compare_wakers);
}

/* The length of the wait that has `rank` others before it. */
static double length_at(const struct row *row, uint64_t rank)
{
    const struct wait *wait = row->first;
    for (; wait < row->last && rank >= wait->count; wait++)
        rank -= wait->count;
    return (double)length_of(wait);
}

static void add_wakers(struct table *table, const struct report *report, const struct row *row)
{
    const struct waker *wakers = report->wakers.items;
    size_t first = BISECT(report->wakers.count, i, wakers[i].sleeper < row->first->sleeper);
    for (size_t i = first; i < report->wakers.count && i < first + WAKERS_OF_A_STACK; i++) {
        if (wakers[i].sleeper != row->first->sleeper || wakers[i].sum < row->sum / 100)
            break;
        CLEANUP(buffer_deinit) struct buffer text = {0};
        stack_text_add(&text, report->profile, wakers[i].stack);
        table_text(table, ".");
        table_rough_time(table, report->is_sampled, profile_amount(report->profile, wakers[i].sum));
        for (int column = 0; column < 3; column++)
            table_text(table, ".");
        buffer_add(&table->cell, SPAN("  "));
        table_end_row(table, span_after(buffer_span(&text), row->text.size ? row->text.size + 1 : 0), STYLE_PLAIN);
    }
}

static void add_row(struct table *table, const struct report *report, const struct row *row)
{
    const struct profile *profile = report->profile;
    bool is_rough = report->is_sampled || profile->timeline.resolution;
    double unit = profile_amount(profile, 1);
    table_text(table, "%s%ju", is_rough ? "~" : "", (uintmax_t)row->count);
    table_rough_time(table, report->is_sampled, unit * (double)row->sum);
    table_rough_time(table, is_rough,
                     unit * (length_at(row, (row->count - 1) / 2) + length_at(row, row->count / 2)) / 2);
    table_rough_time(table, is_rough, unit * (double)length_of(row->last));
    table_text(table, "%s%.3f", is_rough ? "~" : "", (double)row->last->start / 1e9);
    table_end_row(table, buffer_span(&row->text), STYLE_PLAIN);
    add_wakers(table, report, row);
}

static void add_note(struct table *table, const char *before, double time, const char *after)
{
    buffer_add(&table->cell, span_of(before));
    amount_add(&table->cell, time, UNIT_NANOSECONDS, "");
    table_end_row(table, span_of(after), STYLE_FAINT);
}

static void add_notes(struct table *table, const struct report *report)
{
    const struct profile *profile = report->profile;
    if (report->is_sampled)
        add_note(table, "~ Sampled every ", profile_amount(profile, report->sum) / fmax((double)report->samples, 1),
                 ", so a length may be off by that. Shorter waits are mostly missed, which lowers count and raises "
                 "median.");
    if (profile->timeline.resolution)
        add_note(table, "~ The timeline is coarse: waits within ", (double)profile->timeline.resolution,
                 " of each other may have been joined. `fold --time` keeps a part of it finer.");
    if (profile->facts.counts[COUNT_LOST])
        table_end_row(table, SPAN("Some samples were lost, so waits are missing."), STYLE_FAINT);
}

static bool write_waits(const struct view_input *input, FILE *stream, struct error *error)
{
    const struct profile *profile = input->profile;
    CLEANUP(report_deinit)
    struct report report = {profile, is_sampled(profile), .sleepers = find_sleepers(profile)};
    join_parts(&report);
    if (!report.waits.count || strcmp(profile->facts.unit, UNIT_NANOSECONDS) != 0)
        return error_set(error, "the profile has no waits of a known length; record with `collect --wall` or `collect "
                                "--off-cpu`, and use `fold --timeline` without --samples");
    make_rows(&report);
    find_wakers(&report);

    struct row_limits limits = row_limits_of(input, DEFAULT_STACKS, 0);
    CLEANUP(table_deinit) struct table table = table_for(input);
    table_heading(&table);
    table_titles(&table, (const char *const[]){"count", "total", "median", "longest", "at", "stack", NULL});
    size_t shown = 0;
    for (; shown < report.rows.count && shown < limits.count && report.rows.items[shown].sum >= limits.least_weight;
         shown++)
        add_row(&table, &report, &report.rows.items[shown]);
    table_left_out(&table, report.rows.count - shown);
    add_notes(&table, &report);
    table_flush(&table, stream);
    return true;
}

const struct view view_waits = {
    .name = "waits",
    .summary = "how often and how long threads wait at each stack",
    .groups = (const struct option_group *const[]){&row_limits_group, NULL},
    .by_function = true,
    .timeline = TIMELINE_REQUIRED,
    .write = write_waits,
};
