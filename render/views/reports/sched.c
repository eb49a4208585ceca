/* Each thread's run time, and its waits for a processor. */
#include <stdlib.h>

#include "formats/model/amount.h"
#include "render/analysis/filter.h"
#include "render/views/reports/row_limits.h"
#include "render/views/reports/table.h"

enum {
    DEFAULT_THREADS = 40
};

static int compare_worst_first(const void *left, const void *right)
{
    const struct thread_schedule *a = left, *b = right;
    return COMPARE(b->delay_max, a->delay_max) ?: COMPARE(b->run, a->run) ?: COMPARE(a->thread, b->thread);
}

static void add_row(struct table *table, const struct thread_schedule *row)
{
    bool is_partial = row->missed || row->lost;
    table_rough_time(table, row->lost, (double)row->run);
    table_text(table, "%s%ju", row->lost ? "~" : "", (uintmax_t)row->switches);
    table_text(table, "%s%ju", is_partial ? "~" : "", (uintmax_t)row->delays);
    if (row->delays) {
        table_rough_time(table, is_partial, (double)row->delay_sum);
        table_rough_time(table, is_partial, (double)row->delay_sum / (double)row->delays);
        table_rough_time(table, is_partial || row->averaged, (double)row->delay_p99);
        table_rough_time(table, is_partial || row->averaged, (double)row->delay_max);
        table_text(table, "%s%.3f", is_partial || row->averaged ? "~" : "", (double)row->max_start / 1e9);
    } else {
        for (int i = 0; i < 5; i++)
            table_text(table, ".");
    }
    struct profile_thread thread = profile_thread(table->profile, row->thread);
    table_text(table, "%u", thread.tid);
    table_end_row(table, profile_label(table->profile, thread.name), STYLE_PLAIN);
}

static void add_note(struct table *table, uint64_t count, const char *text)
{
    if (!count)
        return;
    buffer_add(&table->cell, SPAN("~ "));
    amount_add_grouped(&table->cell, (double)count);
    table_end_row(table, span_of(text), STYLE_FAINT);
}

static void add_notes(struct table *table, const struct thread_schedule *rows, size_t count)
{
    struct thread_schedule all = {0};
    for (size_t i = 0; i < count; i++) {
        all.averaged += rows[i].averaged;
        all.missed += rows[i].missed;
        all.lost = rows[i].lost > all.lost ? rows[i].lost : all.lost;
    }
    add_note(table, all.averaged,
             " waits share a sum with their neighbours, since their wakings were not recorded. So p99 and max may be "
             "too low.");
    add_note(table, all.missed, " more waits are left out, since the recording lacks their start or their end.");
    add_note(table, all.lost, " records were lost, so any figure may be wrong.");
}

static bool write_sched(const struct view_input *input, FILE *stream, struct error *error)
{
    size_t count;
    const struct thread_schedule *all = profile_schedules(input->profile, &count);
    if (!count)
        return error_set(error, "the profile says nothing of the scheduler; record with `collect --wall`, `collect "
                                "--off-cpu` or `perf sched record`, and use `fold --timeline`");
    struct thread_schedule *rows = memcpy(memory_alloc(count, sizeof *all), all, count * sizeof *all);
    memory_sort(rows, count, sizeof *rows, compare_worst_first);
    size_t most = row_limits_of(input, DEFAULT_THREADS, 0).count, shown = count < most ? count : most;

    CLEANUP(table_deinit) struct table table = table_for(input);
    const char *command = input->profile->facts.command;
    buffer_add(&table.cell, command[0] ? SPAN("Waits for a CPU: ") : SPAN("Waits for a CPU"));
    table_end_row(&table, span_of(command), STYLE_STRONG);
    table_titles(&table, (const char *const[]){"run", "switches", "waits", "total", "mean", "p99", "max", "at", "tid",
                                               "thread", NULL});
    for (size_t i = 0; i < shown; i++)
        add_row(&table, &rows[i]);
    table_left_out(&table, count - shown);
    add_notes(&table, rows, shown);
    table_flush(&table, stream);
    free(rows);
    return true;
}

static bool check(const struct options *options, struct error *error)
{
    if (options_given(options, "time"))
        return error_usage(error, "--to sched shows sums that fold has made; give --time to fold");
    const char *unfit =
        options_given(options, "nodefraction") ? "nodefraction" : options_first_given(options, filter_group.specs);
    return !unfit || error_usage(error, "--%s chooses among stacks, and --to sched shows threads; try --thread", unfit);
}

const struct view view_sched = {
    .name = "sched",
    .summary = "each thread's run time, and its waits for a CPU",
    .groups = (const struct option_group *const[]){&row_limits_group, NULL},
    .by_function = true,
    .timeline = TIMELINE_REQUIRED,
    .write = write_sched,
    .check = check,
};
