/* V8's samples in a trace. A "Profile" event of the profiled thread has the start, and each "ProfileChunk" of that id,
 * which another thread writes, has more nodes and samples. An old "CpuProfile" event has all of it. */
#include <stdlib.h>

#include "formats/codecs/trace_events/trace.h"
#include "formats/reading/v8_nodes.h"

struct tick {
    int64_t time, node;
    size_t order;
};

struct script_profile {
    struct v8_nodes nodes;
    ARRAY(struct tick) ticks;
    int64_t clock;
};

static void script_profile_deinit(struct script_profile *profile)
{
    v8_nodes_deinit(&profile->nodes);
    free(profile->ticks.items);
}

static int compare_profiles(const struct trace_event *left, const struct trace_event *right)
{
    return left->pid != right->pid ? COMPARE(left->pid, right->pid) : COMPARE(left->id, right->id);
}

static int compare_events(const void *a, const void *b)
{
    const struct trace_event *left = a, *right = b;
    if (compare_profiles(left, right))
        return compare_profiles(left, right);
    return left->start != right->start ? COMPARE(left->start, right->start) : COMPARE(left->offset, right->offset);
}

static int compare_ticks(const void *a, const void *b)
{
    const struct tick *left = a, *right = b;
    return left->time != right->time ? COMPARE(left->time, right->time) : COMPARE(left->order, right->order);
}

static bool read_event(struct trace *trace, struct script_profile *profile, const struct trace_event *event)
{
    static const char *const names[] = {"startTime", "timeDeltas", "cpuProfile", "nodes", "samples"};
    struct json_cursor args = {.text = trace->text, .offset = event->offset}, data, outer[3], inner[COUNT_OF(names)];
    json_find_members(&args, (const char *const[]){"data"}, &data, 1);
    json_find_members(&data, names, outer, COUNT_OF(outer));
    json_find_members(&outer[2], names, inner, COUNT_OF(inner));
    struct json_cursor *start = json_peek(&outer[0]) != 'n' ? &outer[0] : &inner[0];
    struct json_cursor *deltas = json_peek(&outer[1]) != 'n' ? &outer[1] : &inner[1], *ids = &inner[4];
    if (json_peek(start) != 'n')
        profile->clock = trace_take_time(start);
    bool is_timed = json_enter_array(deltas);
    for (bool listed = json_enter_array(ids); listed && json_next_item(ids);) {
        if (!is_timed || !json_next_item(deltas))
            return error_set(trace->importer->error, "at byte %zu: a sample has no time", ids->offset);
        profile->clock += trace_take_time(deltas);
        if (llabs(profile->clock) >= TRACE_MOST_TIME)
            return importer_overflow(trace->importer);
        ARRAY_PUSH(&profile->ticks, (struct tick){profile->clock, json_take_integer(ids), profile->ticks.count});
        if (!importer_may_hold(trace->importer, profile->ticks.count, "samples"))
            return false;
    }
    return json_cursor_check(ids, trace->importer->error) && json_cursor_check(deltas, trace->importer->error) &&
           v8_nodes_read_list(&profile->nodes, &inner[3]);
}

/* A sample lasts until the next one, and the last as long as the mean. */
static bool add_profile(struct trace *trace, const struct trace_event *events, size_t count)
{
    struct importer *importer = trace->importer;
    struct sample sample = {.thread = trace_thread(trace, events), .has_time = true, .count = 1};
    CLEANUP(script_profile_deinit)
    struct script_profile profile = {.nodes = {.importer = importer, .root = trace_root(trace, &sample.thread)},
                                     .clock = events->start};
    for (size_t i = 0; i < count; i++)
        if (!read_event(trace, &profile, &events[i]))
            return false;
    if (!v8_nodes_link(&profile.nodes))
        return false;
    struct tick *ticks = profile.ticks.items;
    count = profile.ticks.count;
    memory_sort(ticks, count, sizeof *ticks, compare_ticks);
    struct metric metric = {.event = SPAN("time"), .unit.name = SPAN(UNIT_NANOSECONDS), .is_default = true};
    for (size_t i = 0; i < count; i++) {
        struct v8_node *node = v8_node_with_id(&profile.nodes, ticks[i].node);
        uint64_t one = 1, mean = (uint64_t)(ticks[count - 1].time - ticks[0].time) / (count > 1 ? count - 1 : 1);
        sample.stack = node ? v8_node_take_stack(&profile.nodes, node, &one)
                            : importer_marker(importer, profile.nodes.root, UNKNOWN_NAME);
        sample.metric = sink_metric(importer->sink, metric);
        sample.time = (uint64_t)(ticks[i].time + TRACE_MOST_TIME);
        sample.value = i + 1 < count ? (uint64_t)(ticks[i + 1].time - ticks[i].time) : mean;
        if (!sample_queue_put(&trace->queue, sample))
            return false;
    }
    return true;
}

bool trace_add_profiles(struct trace *trace)
{
    const struct trace_event *events = trace->profiles.items;
    size_t count = trace->profiles.count;
    memory_sort(trace->profiles.items, count, sizeof *events, compare_events);
    trace->importer->style = NAMES_FREE_TEXT;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && !compare_profiles(&events[first], &events[end]))
            end++;
        if (!add_profile(trace, events + first, end - first))
            return false;
    }
    return true;
}
