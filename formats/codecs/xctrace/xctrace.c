/* The XML that `xctrace export` writes of a table of Apple's Time Profiler or CPU Profiler. */
#include "formats/codecs/xctrace/rows.h"
#include "formats/reading/codec.h"

static enum probe_answer probe(struct span prefix, bool whole)
{
    (void)whole;
    bool is_xml = span_starts_with(span_trim(prefix), SPAN("<"));
    return is_xml && span_find(prefix, SPAN("<trace-query-result")) ? PROBE_CERTAIN : PROBE_NO;
}

static bool take_row(void *context, const struct xctrace_row *row)
{
    struct importer *importer = context;
    struct profile *profile = importer->profile;
    /* The tables that have weights and backtraces. Each is an event. */
    struct span table = row->table.size ? row->table : SPAN("time-profile");
    if (!span_equal(table, SPAN("time-profile")) && !span_equal(table, SPAN("cpu-profile")))
        return true;
    struct metric metric = {.event = table, .unit.name = SPAN(UNIT_NANOSECONDS)};
    struct sample sample = {.thread = {(uint32_t)row->pid, (uint32_t)row->tid, profile_string(profile, row->command)},
                            .state = profile_string(profile, row->state),
                            .has_time = row->has_time,
                            .time = row->time,
                            .metric = sink_metric(importer->sink, metric),
                            .value = row->weight,
                            .count = 1};
    if (!sink_takes(importer->sink, &sample))
        return true;
    if (row->in_cycles)
        facts_set_event(&profile->facts, table, SPAN(UNIT_COUNT));
    sample.stack = sink_root(importer->sink, &sample.thread);
    if (row->frame_count == 0)
        sample.stack = importer_marker(importer, sample.stack, UNKNOWN_NAME);
    for (size_t i = row->frame_count; i-- > 0;)
        sample.stack = profile_add_stack(profile, sample.stack, row->frames[i]);
    sink_add(importer->sink, &sample);
    return profile_check(profile, importer->error);
}

static bool read_profile(struct importer *importer)
{
    const struct selector *selector = &importer->sink->selector;
    if (!xctrace_read_rows(importer, take_row, importer))
        return false;
    if (selector->metrics.count == 0)
        return error_set(importer->error, "has no rows of a time-profile or cpu-profile table; export one with --xpath "
                                          "'/trace-toc/*/data/table[@schema=\"time-profile\"]'");
    if (!selector->selection->has_time_range)
        importer->profile->facts.counts[COUNT_DURATION] = selector_duration(selector);
    return true;
}

const struct format format_xctrace = {
    .name = "xctrace",
    .summary = "the XML of Xcode's `xctrace export`",
    .traits = FORMAT_HAS_COMMANDS | FORMAT_HAS_TIMES | FORMAT_HAS_STATES | FORMAT_KEEPS_ORDER | FORMAT_HAS_THREAD_IDS,
    .probe = probe,
    .read = read_profile,
};
