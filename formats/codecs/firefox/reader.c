/* Reads the threads of a Firefox profile: Gecko's own format, and the processed one that samply and the Firefox
 * Profiler save. */
#include <stdlib.h>

#include "formats/codecs/firefox/firefox.h"
#include "formats/codecs/firefox/tables.h"
#include "formats/exchange/note.h"
#include "formats/reading/sample_queue.h"

enum {
    NEWEST_VERSION = 70,
    MOST_NESTED_PROCESSES = 8,
};

enum process_member {
    META = TABLE_MEMBER_COUNT,
    SHARED,
    THREADS,
    PROCESSES,
    WRAPPED,
    PROCESS_MEMBERS,
};

enum thread_member {
    NAME = TABLE_MEMBER_COUNT,
    PID,
    TID,
    SAMPLES,
    JS_ALLOCATIONS,
    NATIVE_ALLOCATIONS,
    THREAD_MEMBERS,
};

struct reader {
    struct importer *importer;
    struct firefox_tables *tables;
    struct sample_queue queue;
    column stacks, times, weights, cpu;
    struct buffer name;
    uint64_t start;             /* of the process being read, in nanoseconds since 1970 */
    struct unit cpu_unit;       /* of "threadCPUDelta"; without a name if it is no time */
    struct profile_facts noted; /* by our own export */
    bool is_ours, is_untimed;
    uint64_t negative;
};

static void reader_deinit(struct reader *reader)
{
    firefox_tables_destroy(reader->tables);
    sample_queue_deinit(&reader->queue);
    free(reader->stacks.items);
    free(reader->times.items);
    free(reader->weights.items);
    free(reader->cpu.items);
    buffer_deinit(&reader->name);
}

/* A number, or a text such as samply's "864.1" for a process after its exec. */
static uint32_t take_id(struct reader *reader, struct json_cursor *json)
{
    if (json_peek(json) != '"')
        return (uint32_t)json_take_integer(json);
    struct span text = json_take_string(json, &reader->importer->scratch);
    uint64_t id;
    return span_take_decimal(&text, &id) ? (uint32_t)id : 0;
}

/* `event` is NULL for the table of samples, whose "weightType" says what it holds. */
static struct metric metric_of(struct reader *reader, struct json_cursor table, const char *event)
{
    if (reader->is_ours)
        return (struct metric){.event = span_of(reader->noted.event), .unit.name = span_of(reader->noted.unit)};
    struct json_cursor member;
    json_find_members(&table, (const char *const[]){"weightType"}, &member, 1);
    struct span type = json_take_string(&member, &reader->importer->scratch);
    if (event || span_equal(type, SPAN("bytes")))
        return (struct metric){.event = span_of(event ? event : "space"), .unit.name = SPAN(UNIT_BYTES)};
    if (span_equal(type, SPAN("tracing-ms")))
        return (struct metric){.event = SPAN("time"), .unit.name = SPAN(UNIT_NANOSECONDS)};
    return (struct metric){.event = SPAN("ticks"), .unit.name = SPAN(UNIT_SAMPLES), .is_default = true};
}

static bool read_times(struct reader *reader, struct json_cursor table)
{
    column *times = &reader->times;
    if (!column_read(times, reader->importer, table, "time", FIREFOX_TIME_DECIMALS))
        return false;
    if (times->count)
        return true;
    if (!column_read(times, reader->importer, table, "timeDeltas", FIREFOX_TIME_DECIMALS))
        return false;
    for (size_t i = 1; i < times->count; i++)
        if (__builtin_add_overflow(times->items[i - 1], times->items[i], &times->items[i]))
            return importer_overflow(reader->importer);
    return true;
}

static bool add_cpu_time(struct reader *reader, struct sample sample, int64_t amount)
{
    if (amount <= 0 || !reader->cpu_unit.name.size)
        return true;
    sample.metric =
        sink_metric(reader->importer->sink, (struct metric){.event = SPAN("cpu"), .unit = reader->cpu_unit});
    sample.value = (uint64_t)amount;
    sample.decimals = 0;
    return sample_queue_put(&reader->queue, sample);
}

static bool read_samples(struct reader *reader, struct sample_thread thread, struct json_cursor table,
                         const char *event)
{
    struct importer *importer = reader->importer;
    struct metric metric = metric_of(reader, table, event);
    bool is_time = span_equal(metric.unit.name, SPAN(UNIT_NANOSECONDS));
    /* Milliseconds become nanoseconds. Our own counts may have fractions. */
    int decimals = is_time                                                              ? FIREFOX_TIME_DECIMALS
                   : reader->is_ours && !span_equal(metric.unit.name, SPAN(UNIT_BYTES)) ? 3
                                                                                        : 0;
    if (!column_read(&reader->stacks, importer, table, "stack", 0) || !read_times(reader, table) ||
        !column_read(&reader->weights, importer, table, "weight", decimals) ||
        !column_read(&reader->cpu, importer, table, "threadCPUDelta", 0))
        return false;
    if (!reader->stacks.count)
        return true;
    struct sample sample = {.thread = thread, .metric = sink_metric(importer->sink, metric)};
    stack_id root = reader->is_ours ? ROOT_STACK : sink_root(importer->sink, &thread);
    for (int64_t row = 0; row < (int64_t)reader->stacks.count; row++) {
        int64_t weight = column_cell(&reader->weights, row), time = column_cell(&reader->times, row);
        if (weight < 0 && weight != NO_CELL) {
            reader->negative += !event; /* among allocations it is a free */
            continue;
        }
        sample.value = weight == NO_CELL ? 1 : (uint64_t)weight;
        sample.decimals = weight == NO_CELL || is_time ? 0 : (unsigned)decimals;
        sample.count = reader->is_ours ? 0 : metric.is_default ? sample.value : 1;
        sample.has_time = time != NO_CELL && !reader->is_untimed;
        sample.time = sample.has_time ? reader->start + (uint64_t)time : 0;
        if (!firefox_tables_stack(reader->tables, root, reader->stacks.items[row], &sample.stack) ||
            !sample_queue_put(&reader->queue, sample) || !add_cpu_time(reader, sample, column_cell(&reader->cpu, row)))
            return false;
    }
    return true;
}

static bool read_thread(struct reader *reader, struct json_cursor *json)
{
    static const char *const names[THREAD_MEMBERS] = {
        TABLE_MEMBERS, "name", "pid", "tid", "samples", "jsAllocations", "nativeAllocations"};
    struct json_cursor members[THREAD_MEMBERS];
    if (json_peek(json) == '"')
        return error_set(
            reader->importer->error,
            "is in Gecko's format of before 2017; open it in the Firefox Profiler, and save it from there");
    json_find_members(json, names, members, THREAD_MEMBERS);
    struct sample_thread thread = {.pid = take_id(reader, &members[PID]),
                                   .tid = take_id(reader, &members[TID]),
                                   .name = json_take_string(&members[NAME], &reader->name)};
    return firefox_tables_update(reader->tables, members) && read_samples(reader, thread, members[SAMPLES], NULL) &&
           read_samples(reader, thread, members[JS_ALLOCATIONS], "js-alloc") &&
           read_samples(reader, thread, members[NATIVE_ALLOCATIONS], "native-alloc");
}

static bool read_meta(struct reader *reader, struct json_cursor *json, bool is_outermost)
{
    static const char *const names[] = {
        "startTime", "preprocessedProfileVersion", "product", "sampleUnits", "flamepipe", "flamepipeUntimed"};
    struct importer *importer = reader->importer;
    struct json_cursor members[COUNT_OF(names)], cpu_unit;
    json_find_members(json, names, members, COUNT_OF(names));
    reader->start = (uint64_t)json_take_fixed(&members[0], FIREFOX_TIME_DECIMALS);
    if (!is_outermost)
        return true;
    int64_t version = json_take_integer(&members[1]);
    if (version > NEWEST_VERSION)
        diagnostics_warn(importer->diagnostics,
                         "%s: version %jd of the format is newer than %d, the last that is known",
                         input_name(importer->input), (intmax_t)version, NEWEST_VERSION);
    facts_set_command(&importer->profile->facts, json_take_string(&members[2], &importer->scratch));
    json_find_members(&members[3], (const char *const[]){"threadCPUDelta"}, &cpu_unit, 1);
    struct span unit = json_take_string(&cpu_unit, &importer->scratch);
    if (span_equal(unit, SPAN("µs")) || span_equal(unit, SPAN("ns")))
        reader->cpu_unit = metric_parse_unit(span_equal(unit, SPAN("ns")) ? unit : SPAN("us"));
    reader->is_ours = note_parse(json_take_string(&members[4], &importer->scratch), &reader->noted);
    reader->is_untimed = json_peek(&members[5]) == 't';
    if (reader->is_ours) {
        importer->style = NAMES_FINAL;
        importer->profile->facts.root = reader->noted.root;
        facts_set_command(&importer->profile->facts, span_of(reader->noted.command));
        if (!selection_filters(importer->sink->selector.selection))
            memcpy(importer->profile->facts.counts, reader->noted.counts, sizeof reader->noted.counts);
    }
    return json_cursor_check(json, importer->error);
}

/* Gecko nests each child process's profile in its parent's. */
/* NOLINTNEXTLINE(misc-no-recursion): at most MOST_NESTED_PROCESSES deep */
static bool read_process(struct reader *reader, struct json_cursor *json, unsigned depth)
{
    static const char *const names[PROCESS_MEMBERS] = {TABLE_MEMBERS, "meta",      "shared",
                                                       "threads",     "processes", "profile"};
    struct error *error = reader->importer->error;
    struct json_cursor members[PROCESS_MEMBERS], shared[TABLE_MEMBER_COUNT];
    json_find_members(json, names, members, PROCESS_MEMBERS);
    if (depth > MOST_NESTED_PROCESSES)
        json_fail(json, "processes are nested too deeply");
    if (!depth)
        json_expect_end(json);
    if (!json->fault && json_peek(&members[WRAPPED]) == '{') /* as Firefox's old Performance panel saved it */
        return read_process(reader, &members[WRAPPED], depth + 1);
    json_find_members(&members[SHARED], names, shared, TABLE_MEMBER_COUNT);
    if (!json_cursor_check(json, error) || !read_meta(reader, &members[META], !depth) ||
        !firefox_tables_update(reader->tables, members) || !firefox_tables_update(reader->tables, shared))
        return false;
    for (bool listed = json_enter_array(&members[THREADS]); listed && json_next_item(&members[THREADS]);)
        if (!read_thread(reader, &members[THREADS]))
            return false;
    for (bool listed = json_enter_array(&members[PROCESSES]); listed && json_next_item(&members[PROCESSES]);)
        if (!read_process(reader, &members[PROCESSES], depth + 1))
            return false;
    return json_cursor_check(&members[THREADS], error) && json_cursor_check(&members[PROCESSES], error);
}

bool firefox_read(struct importer *importer)
{
    CLEANUP(reader_deinit)
    struct reader reader = {
        .importer = importer, .tables = firefox_tables_create(importer), .queue.importer = importer};
    importer->style = NAMES_FREE_TEXT;
    struct json_cursor json = {0};
    if (!input_whole(importer->input, &json.text, importer->error) || !read_process(&reader, &json, 0))
        return false;
    if (reader.negative)
        diagnostics_warn(importer->diagnostics, "%s: left out %ju samples of negative weight, as a comparison has them",
                         input_name(importer->input), (uintmax_t)reader.negative);
    return sample_queue_flush(&reader.queue);
}
