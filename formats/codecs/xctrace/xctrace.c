/* The XML that `xctrace export` writes of a table of Apple's Time Profiler or CPU Profiler. */
#include <strings.h>

#include "formats/codecs/xctrace/rows.h"
#include "formats/core/names/name.h"
#include "formats/exchange/events.h"

/* The tables that have weights and backtraces. Each is an event. */
enum table {
    TIME_PROFILE,
    CPU_PROFILE,
    TABLES
};

struct reader {
    struct importer importer;
    struct span tables[TABLES]; /* as they are met */
    size_t table_count;
    struct span chosen;
    bool has_time;
    uint64_t first_time, last_time;
};

static enum probe_answer probe(struct span prefix, bool whole)
{
    (void)whole;
    bool is_xml = span_starts_with(span_trim(prefix), SPAN("<"));
    return is_xml && span_find(prefix, SPAN("<trace-query-result")) ? PROBE_CERTAIN : PROBE_NO;
}

static bool wants_table(struct reader *reader, struct span name)
{
    const struct span known[TABLES] = {SPAN("time-profile"), SPAN("cpu-profile")};
    if (!name.size)
        name = known[TIME_PROFILE];
    if (!span_equal(name, known[TIME_PROFILE]) && !span_equal(name, known[CPU_PROFILE]))
        return false;
    if (reader->table_count == 0 || (reader->table_count == 1 && !span_equal(reader->tables[0], name)))
        reader->tables[reader->table_count++] = name;
    const char *event = reader->importer.options->event;
    if (!reader->chosen.size && (!event || span_equal(name, span_of(event))))
        reader->chosen = name;
    return span_equal(name, reader->chosen);
}

static bool wants_row(struct reader *reader, const struct xctrace_row *row)
{
    const struct importer *importer = &reader->importer;
    const struct read_options *options = importer->options;
    if (row->has_time && !reader->has_time)
        reader->first_time = reader->last_time = row->time;
    reader->has_time |= row->has_time;
    if (row->has_time && row->time > reader->last_time)
        reader->last_time = row->time;
    return read_options_take_time(options, row->time > reader->first_time ? row->time - reader->first_time : 0) &&
           read_options_take_command(options, profile_string(importer->profile, row->command)) &&
           (!options->state || strcasecmp(profile_string(importer->profile, row->state).data, options->state) == 0);
}

static stack_id root_of(struct importer *importer, const struct xctrace_row *row)
{
    enum root_kind root = importer->profile->facts.root;
    if (root == ROOT_NONE)
        return ROOT_STACK;
    struct buffer *name = &importer->scratch;
    name->size = 0;
    name_clean_command(name, row->command ? profile_string(importer->profile, row->command) : SPAN(UNKNOWN_NAME));
    if (root >= ROOT_PID)
        buffer_format(name, "-%llu", (unsigned long long)row->pid);
    if (root == ROOT_TID)
        buffer_format(name, "/%llu", (unsigned long long)row->tid);
    return importer_marker(importer, ROOT_STACK, buffer_text(name));
}

static bool take_row(void *context, const struct xctrace_row *row)
{
    struct reader *reader = context;
    struct importer *importer = &reader->importer;
    struct profile *profile = importer->profile;
    if (!wants_table(reader, row->table) || !wants_row(reader, row))
        return true;
    if (row->weight && !profile->facts.event[0])
        facts_set_event(&profile->facts, reader->chosen, row->in_cycles ? SPAN(UNIT_COUNT) : SPAN(UNIT_NANOSECONDS));
    stack_id stack = root_of(importer, row);
    if (row->frame_count == 0)
        stack = importer_marker(importer, stack, UNKNOWN_NAME);
    for (size_t i = row->frame_count; i-- > 0;)
        stack = profile_add_stack(profile, stack, row->frames[i]);
    profile_add_weight(profile, stack, row->weight, 1);
    return profile_check(profile, importer->error);
}

static bool read_profile(struct input *input, struct profile *profile, const struct read_options *options,
                         struct error *error)
{
    struct reader reader = {.importer = {.input = input, .profile = profile, .options = options, .error = error}};
    profile->facts.root = options->root == ROOT_UNSTATED ? ROOT_COMM : options->root;
    bool read = xctrace_read_rows(&reader.importer, take_row, &reader);
    importer_deinit(&reader.importer);
    if (!read)
        return false;
    if (reader.table_count == 0)
        return error_set(error, "has no rows of a time-profile or cpu-profile table; export one with --xpath "
                                "'/trace-toc/*/data/table[@schema=\"time-profile\"]'");
    if (!options->has_time_range)
        profile->facts.counts[COUNT_DURATION] = reader.last_time - reader.first_time;
    size_t chosen = 0;
    return events_choose(reader.tables, reader.table_count, &chosen, input, options, error);
}

const struct format format_xctrace = {
    .name = "xctrace",
    .summary = "the XML of Xcode's `xctrace export`",
    .traits =
        FORMAT_SELECTS_COMM | FORMAT_SELECTS_TIME | FORMAT_SELECTS_STATE | FORMAT_KEEPS_ORDER | FORMAT_HAS_THREAD_IDS,
    .probe = probe,
    .read = read_profile,
};
