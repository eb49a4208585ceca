/* V8's CPU profile, as Chrome's DevTools and `node --cpu-prof` save it. A sample lasts until the next one. */
#include <stdlib.h>

#include "formats/reading/codec.h"
#include "formats/reading/v8_nodes.h"

/* V8 samples by the clock, also while it waits; those samples are "(idle)". */
#define EVENT SPAN("time")

/* They are held, to be sorted by time. Over four hours at V8's default rate. */
#define LIMIT_CPUPROFILE_SAMPLES ((size_t)16000000)

enum {
    DECIMALS_OF_MICROSECONDS = 3,
    DECIMALS_OF_SECONDS = 9,
};

struct v8_sample {
    int64_t time; /* nanoseconds after the first one listed */
    uint32_t node, order;
};

struct reader {
    struct importer *importer;
    struct v8_nodes nodes;
    struct json_cursor ids, times, start_time, end_time;
    bool old_layout, times_are_deltas;
    ARRAY(struct v8_sample) samples;
};

static enum probe_answer probe(struct span prefix, bool whole)
{
    (void)whole;
    if (!json_starts_object(prefix) || json_has_key(prefix, SPAN("\"traceEvents\"")) ||
        json_has_key(prefix, SPAN("\"threads\"")))
        return PROBE_NO;
    if (json_has_key(prefix, SPAN("\"nodes\"")) || json_has_key(prefix, SPAN("\"head\"")))
        return json_has_key(prefix, SPAN("\"functionName\"")) ? PROBE_LIKELY : PROBE_NO;
    bool timed = json_has_key(prefix, SPAN("\"startTime\"")) && json_has_key(prefix, SPAN("\"samples\""));
    return timed || json_has_key(prefix, SPAN("\"timeDeltas\"")) ? PROBE_WEAK : PROBE_NO;
}

static void reader_deinit(struct reader *reader)
{
    v8_nodes_deinit(&reader->nodes);
    free(reader->samples.items);
}

static bool take_member(struct reader *reader, struct json_cursor *json, struct span key)
{
    if (span_equal(key, SPAN("nodes")))
        return v8_nodes_read_list(&reader->nodes, json);
    if (span_equal(key, SPAN("head"))) {
        reader->old_layout = true;
        return v8_nodes_read_head(&reader->nodes, json);
    }
    if (span_equal(key, SPAN("timeDeltas")) || span_equal(key, SPAN("timestamps"))) {
        reader->times_are_deltas = span_equal(key, SPAN("timeDeltas"));
        reader->times = json_mark(json);
    } else if (span_equal(key, SPAN("samples"))) {
        reader->ids = json_mark(json);
    } else if (span_equal(key, SPAN("startTime"))) {
        reader->start_time = json_mark(json);
    } else if (span_equal(key, SPAN("endTime"))) {
        reader->end_time = json_mark(json);
    } else if (span_equal(key, SPAN("profile")) || span_equal(key, SPAN("result"))) {
        json_enter_object(json); /* the inspector's reply, saved with its wrapping */
    } else {
        json_skip(json);
    }
    return true;
}

static bool read_outline(struct reader *reader, struct span text)
{
    struct json_cursor json = {.text = text};
    struct span key;
    reader->ids = reader->times = reader->start_time = reader->end_time = json_absent();
    json_enter_object(&json);
    while (json.depth && !json.fault)
        if (json_next_member(&json, &key) && !take_member(reader, &json, key))
            return false;
    json_expect_end(&json);
    return json_cursor_check(&json, reader->importer->error) &&
           (reader->nodes.all.count || error_set(reader->importer->error, "has neither 'nodes' nor 'head'"));
}

static bool read_ids(struct reader *reader)
{
    struct json_cursor *json = &reader->ids;
    for (bool listed = json_enter_array(json); listed && json_next_item(json);) {
        if (reader->samples.count == LIMIT_CPUPROFILE_SAMPLES)
            return error_set(reader->importer->error,
                             "has more than the limit of %zu samples; record a shorter profile",
                             LIMIT_CPUPROFILE_SAMPLES);
        const struct v8_node *node = v8_node_with_id(&reader->nodes, json_take_integer(json));
        if (node)
            ARRAY_PUSH(&reader->samples, (struct v8_sample){.node = (uint32_t)(node - reader->nodes.all.items),
                                                            .order = (uint32_t)reader->samples.count});
        else
            json_fail(json, "a sample names a node that is not listed");
    }
    return json_cursor_check(json, reader->importer->error);
}

static int compare_samples(const void *a, const void *b)
{
    const struct v8_sample *left = a, *right = b;
    return left->time != right->time ? COMPARE(left->time, right->time) : COMPARE(left->order, right->order);
}

/* Small enough that the difference of two such times fits too. */
static bool is_plausible(__int128_t time)
{
    return time > -INT64_MAX / 4 && time < INT64_MAX / 4;
}

/* `*end` is the recording's end, and is moved to the samples' clock. V8 lists some samples out of order. */
static bool read_times(struct reader *reader, __int128_t start, __int128_t *end)
{
    struct json_cursor *json = &reader->times;
    __int128_t clock = start, first = 0;
    size_t count = 0;
    for (; json_next_item(json); count++) {
        clock = json_take_fixed(json, DECIMALS_OF_MICROSECONDS) + (reader->times_are_deltas ? clock : 0);
        first = count ? first : clock;
        if (!is_plausible(clock - first))
            return importer_overflow(reader->importer);
        if (count < reader->samples.count)
            reader->samples.items[count].time = (int64_t)(clock - first);
    }
    if (!json_cursor_check(json, reader->importer->error))
        return false;
    if (count < reader->samples.count)
        return error_set(reader->importer->error, "has %zu samples but only %zu times", reader->samples.count, count);
    /* The old layout's endTime may be in whole seconds or on another clock, but it may list one more timestamp. */
    *end = count > reader->samples.count ? clock - first : reader->times_are_deltas ? *end - first : -INT64_MAX;
    memory_sort(reader->samples.items, reader->samples.count, sizeof(struct v8_sample), compare_samples);
    return true;
}

static void add_timed_samples(struct reader *reader, __int128_t end)
{
    const struct v8_sample *samples = reader->samples.items;
    size_t count = reader->samples.count;
    int64_t first = samples[0].time, last = samples[count - 1].time;
    /* Stopping the profiler takes a while, and that is not the last sample's time. */
    int64_t mean = count > 1 ? (last - first) / (int64_t)(count - 1) : 0;
    bool ends_soon = end >= last && is_plausible(end) && (count == 1 || end - last <= 2 * (__int128_t)mean);
    int64_t stop = ends_soon ? (int64_t)end : last + mean;
    for (size_t i = 0; i < count; i++) {
        uint64_t one = 1, length = (uint64_t)((i + 1 < count ? samples[i + 1].time : stop) - samples[i].time);
        stack_id stack = v8_node_take_stack(&reader->nodes, &reader->nodes.all.items[samples[i].node], &one);
        sink_put(reader->importer->sink, (struct sample){.stack = stack,
                                                         .has_time = true,
                                                         .time = (uint64_t)(samples[i].time - first),
                                                         .value = length,
                                                         .count = 1});
    }
    struct profile *profile = reader->importer->profile;
    profile->facts.counts[COUNT_DURATION] = profile_total_weight(profile);
}

/* Without times, every sample gets an equal part of the duration, or weighs 1 if that is unknown too. */
static bool add_untimed_samples(struct reader *reader, __int128_t duration)
{
    struct importer *importer = reader->importer;
    struct profile *profile = importer->profile;
    if (importer->sink->selector.selection->has_time_range ||
        (importer->sink->options->time_order && !reader->samples.count))
        return error_usage(importer->error, "does not say when its samples were taken, as --time and --order need");
    __int128_t count = reader->samples.count;
    for (size_t i = 0; !reader->samples.count && i < reader->nodes.all.count; i++)
        count += reader->nodes.all.items[i].hits;
    if (count > INT64_MAX || !is_plausible(duration))
        return importer_overflow(importer);
    uint64_t period = count && duration >= count ? (uint64_t)(duration / count) : 0;
    sink_add_metric(importer->sink,
                    (struct metric){.event = EVENT, .unit.name = period ? SPAN(UNIT_NANOSECONDS) : SPAN(UNIT_SAMPLES)});
    profile->facts.counts[COUNT_DURATION] = period ? (uint64_t)duration : 0;
    profile->facts.period = period = period ? period : 1;

    size_t entries = reader->samples.count ? reader->samples.count : reader->nodes.all.count;
    for (size_t i = 0; i < entries; i++) {
        struct v8_node *node = &reader->nodes.all.items[reader->samples.count ? reader->samples.items[i].node : i];
        for (uint64_t left = reader->samples.count ? 1 : node->hits, taken; (taken = left); left -= taken) {
            stack_id stack = v8_node_take_stack(&reader->nodes, node, &taken);
            sink_put(importer->sink, (struct sample){.stack = stack, .value = taken * period, .count = taken});
        }
    }
    return true;
}

static bool add_samples(struct reader *reader)
{
    struct error *error = reader->importer->error;
    int decimals = reader->old_layout ? DECIMALS_OF_SECONDS : DECIMALS_OF_MICROSECONDS;
    __int128_t start = json_take_fixed(&reader->start_time, decimals);
    __int128_t end = json_take_fixed(&reader->end_time, decimals);
    bool timed = reader->samples.count && json_enter_array(&reader->times);
    if (!json_cursor_check(&reader->start_time, error) || !json_cursor_check(&reader->end_time, error) ||
        !json_cursor_check(&reader->times, error))
        return false;
    if (!timed)
        return add_untimed_samples(reader, end > start ? end - start : 0);
    if (!read_times(reader, start, &end))
        return false;
    sink_add_metric(reader->importer->sink, (struct metric){.event = EVENT, .unit.name = SPAN(UNIT_NANOSECONDS)});
    add_timed_samples(reader, end);
    return true;
}

static bool read_profile(struct importer *importer)
{
    CLEANUP(reader_deinit) struct reader reader = {.importer = importer, .nodes.importer = importer};
    importer->style = NAMES_FREE_TEXT;
    importer->profile->facts.root = ROOT_NONE;
    struct span text;
    return input_whole(importer->input, &text, importer->error) && read_outline(&reader, text) &&
           v8_nodes_link(&reader.nodes) && read_ids(&reader) && add_samples(&reader);
}

const struct format format_cpuprofile = {
    .name = "cpuprofile",
    .summary = "Chrome's and node's .cpuprofile",
    .traits = FORMAT_KEEPS_ORDER | FORMAT_HAS_TIMES,
    .probe = probe,
    .read = read_profile,
};
