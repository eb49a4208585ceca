/* From slices of time to samples: each stretch in which one slice is the innermost of its thread becomes a sample. */
#include <stdlib.h>

#include "formats/codecs/trace_events/trace.h"

enum {
    ROUNDING = 1000 /* nanoseconds by which a slice may pass the one around it */
};

struct open_slice {
    struct trace_event *event;
    stack_id stack;
};

struct sweep {
    struct trace *trace;
    ARRAY(struct open_slice) open;
    struct sample sample; /* its thread and metric */
    int64_t now;
    uint64_t faults;
};

static int compare_threads(const struct trace_event *left, const struct trace_event *right)
{
    return left->pid != right->pid ? COMPARE(left->pid, right->pid) : COMPARE(left->tid, right->tid);
}

static int compare_times(const void *a, const void *b)
{
    const struct trace_event *left = a, *right = b;
    if (compare_threads(left, right))
        return compare_threads(left, right);
    return left->start != right->start ? COMPARE(left->start, right->start) : COMPARE(left->offset, right->offset);
}

static int compare_nesting(const void *a, const void *b)
{
    const struct trace_event *left = a, *right = b;
    return left->start == right->start && left->end != right->end ? COMPARE(right->end, left->end)
                                                                  : compare_times(a, b);
}

/* An 'E' ends the innermost slice that has begun. One that never ends lasts as long as its thread's events. */
static void pair_events(struct sweep *sweep, struct trace_event *events, size_t count)
{
    int64_t last = events[0].end;
    for (size_t i = 0; i < count; i++) {
        last = events[i].end > last ? events[i].end : last;
        if (events[i].phase == 'B')
            ARRAY_PUSH(&sweep->open, (struct open_slice){.event = &events[i]});
        if (events[i].phase != 'E')
            continue;
        struct trace_event *begun = sweep->open.count ? sweep->open.items[--sweep->open.count].event : NULL;
        if (begun)
            begun->end = events[i].start;
        sweep->faults += !begun || (events[i].name && events[i].name != begun->name);
    }
    for (; sweep->open.count; sweep->faults++)
        sweep->open.items[--sweep->open.count].event->end = last;
}

/* Gives the time up to `time` to the slices that are open, and closes those that end by then. */
static bool advance(struct sweep *sweep, int64_t time)
{
    for (; sweep->open.count; sweep->open.count--) {
        const struct open_slice *innermost = &sweep->open.items[sweep->open.count - 1];
        int64_t until = innermost->event->end < time ? innermost->event->end : time;
        struct sample sample = sweep->sample;
        sample.stack = innermost->stack;
        sample.time = (uint64_t)(sweep->now + TRACE_MOST_TIME);
        sample.value = sample.length = (uint64_t)(until - sweep->now);
        if (sample.value && !sample_queue_put(&sweep->trace->queue, sample))
            return false;
        sweep->now = until;
        if (innermost->event->end > time)
            break;
    }
    sweep->now = time;
    return true;
}

static bool add_thread(struct sweep *sweep, struct trace_event *events, size_t count)
{
    struct importer *importer = sweep->trace->importer;
    pair_events(sweep, events, count);
    memory_sort(events, count, sizeof *events, compare_nesting);
    sweep->sample.thread = trace_thread(sweep->trace, events);
    stack_id root = trace_root(sweep->trace, &sweep->sample.thread);
    for (struct trace_event *event = events; event < events + count; event++) {
        if (event->phase == 'E' || event->end == event->start)
            continue;
        if (!advance(sweep, event->start) || !importer_may_descend(importer, sweep->open.count + 1))
            return false;
        const struct open_slice *outer = sweep->open.count ? &sweep->open.items[sweep->open.count - 1] : NULL;
        if (outer && event->end > outer->event->end) {
            sweep->faults += event->end - outer->event->end > ROUNDING;
            event->end = outer->event->end;
        }
        frame_id frame = profile_add_frame(importer->profile, &(struct frame){.name = event->name});
        stack_id stack = profile_add_stack(importer->profile, outer ? outer->stack : root, frame);
        ARRAY_PUSH(&sweep->open, (struct open_slice){event, stack});
    }
    return advance(sweep, INT64_MAX);
}

bool trace_add_slices(struct trace *trace)
{
    struct importer *importer = trace->importer;
    struct trace_event *events = trace->slices.items;
    size_t count = trace->slices.count;
    if (!count)
        return true;
    struct metric metric = {.event = SPAN("slices"), .unit.name = SPAN(UNIT_NANOSECONDS)};
    struct sweep sweep = {.trace = trace, .sample = {.has_time = true, .metric = sink_metric(importer->sink, metric)}};
    memory_sort(events, count, sizeof *events, compare_times);
    bool added = true;
    for (size_t first = 0, end = 0; added && first < count; first = end) {
        while (end < count && !compare_threads(&events[first], &events[end]))
            end++;
        added = add_thread(&sweep, events + first, end - first);
    }
    free(sweep.open.items);
    if (added && sweep.faults)
        diagnostics_warn(importer->diagnostics,
                         "%s: %ju slices lack their beginning or their end, or do not nest; their times may be wrong",
                         input_name(importer->input), (uintmax_t)sweep.faults);
    return added;
}
