/* The tree of processes, with when each ran and what it cost. */
#include <stdlib.h>

#include "formats/core/map.h"
#include "render/views/reports/row_limits.h"
#include "render/views/reports/table.h"

/* Deeper rows are indented no further. */
#define MOST_INDENT 40

/* Links are indexes, and row 0 stands above the topmost processes. A row's children come after it. */
struct row {
    struct profile_process process;
    size_t parent, first_child, next_sibling;
    size_t earlier; /* the row that had this pid before */
    size_t depth;
    uint64_t own, total;
    bool is_shown;
};

struct rows {
    struct row *items;
    size_t count, capacity;
    struct map latest_by_pid;
};

static int compare_starts(const void *left, const void *right)
{
    const struct profile_process *a = &((const struct row *)left)->process, *b = &((const struct row *)right)->process;
    return COMPARE(a->has_start, b->has_start) ?: (a->has_start ? COMPARE(a->start, b->start) : 0) ?: COMPARE(a->pid, b->pid);
}

static void link_row(struct rows *rows, size_t index)
{
    struct row *row = &rows->items[index];
    row->parent = row->process.parent ? map_get(&rows->latest_by_pid, row->process.parent) : 0;
    row->depth = rows->items[row->parent].depth + 1;
    row->earlier = map_get(&rows->latest_by_pid, row->process.pid);
    *map_slot(&rows->latest_by_pid, row->process.pid) = index;
}

/* A process that only its samples tell of has the name of a thread. */
static void add_step(struct rows *rows, const struct profile *profile, const struct timeline_step *step)
{
    struct profile_thread thread = profile_thread(profile, step->thread);
    size_t index = map_get(&rows->latest_by_pid, thread.pid);
    if (!index) {
        index = rows->count;
        ARRAY_PUSH(rows, (struct row){.process = {.pid = thread.pid, .command = thread.name}});
        link_row(rows, index);
    }
    while (rows->items[index].earlier && rows->items[index].process.start > (__int128_t)timeline_step_end(step))
        index = rows->items[index].earlier;
    rows->items[index].own += step->weight;
}

static void build_rows(struct rows *rows, const struct profile *profile)
{
    size_t count;
    const struct profile_process *processes = profile_processes(profile, &count);
    ARRAY_PUSH(rows, (struct row){0});
    for (size_t i = 0; i < count; i++)
        ARRAY_PUSH(rows, (struct row){.process = processes[i]});
    memory_sort(rows->items + 1, count, sizeof *rows->items, compare_starts);
    for (size_t i = 1; i <= count; i++)
        link_row(rows, i);
    const struct timeline_step *steps = profile_timeline(profile, &count);
    for (size_t i = 0; i < count; i++)
        add_step(rows, profile, &steps[i]);
    for (size_t i = rows->count - 1; i > 0; i--) {
        struct row *row = &rows->items[i], *parent = &rows->items[row->parent];
        row->total += row->own;
        parent->total += row->total;
        row->next_sibling = parent->first_child;
        parent->first_child = i;
    }
}

/* Negative where it is not known. */
static double elapsed_of(const struct profile_process *process)
{
    return process->has_start && process->has_end ? (double)process->end - (double)process->start : -1;
}

static bool has_failed(const struct profile *profile, const struct profile_process *process)
{
    return process->ended && !span_equal(profile_label(profile, process->ended), SPAN("exit 0"));
}

static int compare_heaviest_first(const void *a, const void *b)
{
    const struct row *first = *(struct row *const *)a, *second = *(struct row *const *)b;
    return COMPARE(second->total, first->total) ?: COMPARE(first, second);
}

/* A process that only waits, or that failed, may be what the reader is looking for, however light it is. */
static void choose_rows(struct rows *rows, const struct view_input *input)
{
    const struct profile *profile = input->profile;
    struct row_limits limits = row_limits_of(input, 0, DEFAULT_NODE_FRACTION);
    double fraction = limits.least_weight > 1 ? share_of(profile, limits.least_weight) : 0;
    double long_time = fraction * (double)profile->facts.counts[COUNT_DURATION];
    ARRAY(struct row *) chosen = {0};
    for (struct row *row = rows->items + 1; row < rows->items + rows->count; row++)
        if (fraction == 0 || row->total >= limits.least_weight || has_failed(profile, &row->process) ||
            (long_time > 0 && elapsed_of(&row->process) >= long_time))
            ARRAY_PUSH(&chosen, row);
    memory_sort(chosen.items, chosen.count, sizeof(struct row *), compare_heaviest_first);
    for (size_t i = 0; i < chosen.count && i < limits.count; i++)
        for (struct row *row = chosen.items[i]; !row->is_shown; row = &rows->items[row->parent])
            row->is_shown = true;
    free(chosen.items);
}

static void add_row(struct table *table, const struct row *row)
{
    const struct profile_process *process = &row->process;
    if (process->has_start)
        table_text(table, "%.3f", (double)process->start / 1e9);
    else
        table_text(table, ".");
    if (elapsed_of(process) >= 0)
        table_time(table, elapsed_of(process));
    else
        table_text(table, ".");
    table_weight(table, row->own);
    table_cost(table, row->total);
    struct span ended = profile_label(table->profile, process->ended);
    bool by_signal = span_take(&ended, SPAN("signal "));
    uint64_t number;
    if ((by_signal || span_take(&ended, SPAN("exit "))) && span_take_decimal(&ended, &number))
        table_text(table, "%s%ju", by_signal ? "signal-" : "", (uintmax_t)number);
    else
        table_text(table, ".");
    table_text(table, "%u", process->pid);
    buffer_format(&table->cell, "%*s", (int)(row->depth < MOST_INDENT ? 2 * (row->depth - 1) : 2 * MOST_INDENT), "");
    table_end_row(table, profile_label(table->profile, process->command),
                  has_failed(table->profile, process) ? STYLE_GREW : STYLE_PLAIN);
}

/* Depth first; 0 after the last. */
static size_t next_row(const struct rows *rows, size_t index)
{
    if (rows->items[index].first_child)
        return rows->items[index].first_child;
    while (index && !rows->items[index].next_sibling)
        index = rows->items[index].parent;
    return rows->items[index].next_sibling;
}

static bool write_processes(const struct view_input *input, FILE *stream, struct error *error)
{
    (void)error;
    struct rows rows = {0};
    build_rows(&rows, input->profile);
    choose_rows(&rows, input);
    CLEANUP(table_deinit) struct table table = table_for(input);
    table_heading(&table);
    table_titles(&table,
                 (const char *const[]){"start", "elapsed", "flat", "cum", "cum%", "status", "pid", "command", NULL});
    size_t hidden = 0;
    for (size_t index = 0; (index = next_row(&rows, index));)
        if (rows.items[index].is_shown)
            add_row(&table, &rows.items[index]);
        else
            hidden++;
    table_left_out(&table, hidden);
    table_flush(&table, stream);
    map_deinit(&rows.latest_by_pid);
    free(rows.items);
    return true;
}

const struct view view_processes = {
    .name = "processes",
    .summary = "the tree of processes, with their arguments and times",
    .groups = (const struct option_group *const[]){&row_limits_group, NULL},
    .by_function = true,
    .timeline = TIMELINE_REQUIRED,
    .write = write_processes,
};
