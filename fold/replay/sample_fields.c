#include "fold/replay/sample_fields.h"

/* More than this means that a part was lost. */
#define MOST_SHIFT_NS UINT64_C(200000000)

/* A heap recording has its default event twice: in snapshots, and as changes, which are taken where times matter.
 * Returns that event if they are. */
static const struct recorded_event *event_taken_as_changes(const struct sink *sink, const struct recording *recording)
{
    const struct selection *selection = sink->selector.selection;
    if (selection->snapshot || !(selection->has_time_range || sink->profile->facts.has_timeline))
        return NULL;
    const struct recorded_event *chosen = NULL;
    bool has_changes = false;
    for (size_t i = 0; i < recording->events.count; i++) {
        chosen = recording->events.items[i]->is_default ? recording->events.items[i] : chosen;
        has_changes |= recording->events.items[i]->heap_changes;
    }
    return has_changes ? chosen : NULL;
}

const struct recorded_event *sample_fields_event_of(const struct sink *sink, const struct recording *recording,
                                                    const struct sample_record *sample)
{
    const struct recorded_event *event = sample->event;
    if (event->heap_changes)
        return event_taken_as_changes(sink, recording);
    return event->snapshots && event == event_taken_as_changes(sink, recording) ? NULL : event;
}

/* Events of one name are one metric. */
static metric_id metric_of(struct sink *sink, const struct recorded_event *event)
{
    struct span name = span_of(event->name);
    metric_id known = selector_find_metric(&sink->selector, name);
    if (known != NO_METRIC)
        return known;
    return sink_add_metric(sink, (struct metric){
                                     .event = name,
                                     .unit.name = span_of(event->unit ? event->unit : metric_unit_of_event(name)),
                                     .in_snapshots = event->snapshots,
                                     .is_minor = !event->snapshots,
                                 });
}

/* perf adds one to carry the mappings. */
static bool is_helper(const struct recorded_event *event)
{
    return event->attr.type == PERF_TYPE_SOFTWARE && event->attr.config == PERF_COUNT_SW_DUMMY && !event->unit;
}

void sample_fields_declare_events(struct sink *sink, const struct recording *recording)
{
    const struct recorded_event *as_changes = event_taken_as_changes(sink, recording);
    bool is_leak_check = false;
    for (size_t i = 0; i < recording->events.count; i++) {
        const struct recorded_event *event = recording->events.items[i];
        if (is_helper(event) || event->heap_changes || event->wakers)
            continue;
        metric_id id = metric_of(sink, event);
        sink->selector.metrics.items[id].is_default |= event->is_default;
        sink->selector.metrics.items[id].in_snapshots &= event != as_changes;
        is_leak_check |= event->is_default && event->snapshots && event->may_be_empty;
    }
    for (size_t i = 0; is_leak_check && i < sink->selector.metrics.count; i++)
        sink->selector.metrics.items[i].is_minor = true;
}

const struct recorded_event *sample_fields_chosen_event(const struct sink *sink, const struct recording *recording)
{
    for (size_t i = 0; sink->selector.chosen != NO_METRIC && i < recording->events.count; i++)
        if (selector_find_metric(&sink->selector, span_of(recording->events.items[i]->name)) == sink->selector.chosen)
            return recording->events.items[i];
    return NULL;
}

bool sample_fields_measure_waiting(const struct recorded_event *event)
{
    return event->counted && (strcmp(event->name, "off-cpu") == 0 || strcmp(event->name, "wall-clock") == 0);
}

/* The parts of one wait meet exactly, which tells them from two waits in a row. Their own times are a little off. */
static uint64_t place_on_timeline(struct thread *thread, const struct recorded_event *event, uint64_t start,
                                  uint64_t length)
{
    if (event->continues && start - thread->counted_end + MOST_SHIFT_NS < 2 * MOST_SHIFT_NS)
        start = thread->counted_end;
    thread->counted_end = start + length;
    return start;
}

struct sample sample_fields_of(struct sink *sink, const struct record *record, const struct recorded_event *event,
                               struct thread *thread)
{
    const struct sample_record *sample = &record->sample;
    uint64_t length =
        sample_fields_measure_waiting(sample->event) && sample->period <= record->time ? sample->period : 0;
    return (struct sample){.thread = {thread->process->pid, thread->tid, span_of(thread->comm)},
                           .has_time = true,
                           .time = length ? place_on_timeline(thread, sample->event, record->time - length, length)
                                          : record->time,
                           .length = length,
                           .metric = metric_of(sink, event),
                           .live_change = sample->event->heap_changes ? (int64_t)(sample->period - sample->address) : 0,
                           .value = sample->period,
                           .count = sample->event->counted ? sample->weight : 1};
}

struct sample sample_fields_of_gap(struct sink *sink, const struct record *record)
{
    return (struct sample){.thread = {record->pid, record->tid, record->gap.command},
                           .state = SPAN(STATE_RUNNING),
                           .has_time = true,
                           .time = record->time,
                           .metric = metric_of(sink, record->gap.event),
                           .value = record->gap.ns};
}

struct span sample_fields_state(const struct recording *recording, const struct sample_record *sample)
{
    const char *label = sample->event->labelled ? recording_label(recording, sample->address) : NULL;
    if (!label || !span_starts_with(span_of(label), SPAN(WAIT_PREFIX)))
        return SPAN(STATE_RUNNING);
    return strcmp(label, WAIT_PREFIX "cpu]") == 0 ? SPAN(STATE_READY) : SPAN(STATE_WAITING);
}
