#include "fold/replay/selection.h"

#include <stdlib.h>

#include "formats/model/amount.h"

void selection_deinit(struct selection *selection)
{
    free(selection->samples_by_event.items);
}

/* `met` is the event of a sample, or NULL at the end. */
static void choose_event(struct selection *selection, const struct recorded_event *met)
{
    const char *wanted = selection->options->event;
    const struct recorded_event *matching = NULL;
    for (size_t i = 0; i < selection->recording->events.count && !selection->event; i++) {
        const struct recorded_event *event = selection->recording->events.items[i];
        if (wanted ? strcmp(event->name, wanted) == 0 : event->is_default)
            selection->event = event;
        else if (!matching && (!met || met == event) &&
                 (!wanted || facts_event_matches(span_of(event->name), span_of(wanted))))
            matching = event;
    }
    selection->event = selection->event ? selection->event : matching;
}

bool selection_takes(struct selection *selection, const struct record *sample, const struct thread *thread)
{
    const struct read_options *options = selection->options;
    const struct recorded_event *event = sample->sample.event;
    while (selection->samples_by_event.count <= event->index)
        ARRAY_PUSH(&selection->samples_by_event, 0);
    selection->samples_by_event.items[event->index] += event->counted ? sample->sample.weight : 1;
    if (!selection->has_started)
        selection->first_time = sample->time;
    selection->has_started = true;
    selection->last_time = sample->time > selection->last_time ? sample->time : selection->last_time;
    if (!selection->event)
        choose_event(selection, event);
    if (!selection->event || (event != selection->event && strcmp(event->name, selection->event->name) != 0))
        return false;
    if (event->snapshots && options->snapshot && options->snapshot != selection->snapshot)
        return false;
    uint64_t time = sample->time > selection->first_time ? sample->time - selection->first_time : 0;
    bool taken = read_options_take_time(options, time) &&
                 (!options->comm || read_options_take_command(options, span_of(thread->comm)));
    selection->filtered += !taken;
    return taken;
}

bool selection_begin_snapshot(struct selection *selection, uint64_t number)
{
    selection->snapshot = number;
    return selection->event && selection->event->snapshots && !selection->options->snapshot;
}

/* Each name once, with its samples; `all` includes those that have none. */
static void list_other_events(const struct selection *selection, bool all, struct buffer *out)
{
    CLEANUP(interner_deinit) struct interner names = {0};
    CLEANUP(map_deinit) struct map samples = {0};
    for (size_t i = 0; i < selection->recording->events.count; i++) {
        const struct recorded_event *event = selection->recording->events.items[i];
        uint64_t count = i < selection->samples_by_event.count ? selection->samples_by_event.items[i] : 0;
        bool is_helper =
            event->attr.type == PERF_TYPE_SOFTWARE && event->attr.config == PERF_COUNT_SW_DUMMY && !event->unit;
        if ((count || (all && !is_helper)) && !(selection->event && strcmp(event->name, selection->event->name) == 0))
            *map_slot(&samples, interner_add(&names, span_of(event->name))) += event->snapshots ? 0 : count;
    }
    for (uint32_t id = 1; id < interner_count(&names); id++) {
        buffer_format(out, "%s%s", out->size ? ", " : "", interner_text(&names, id).data);
        if (map_get(&samples, id)) {
            buffer_add(out, SPAN(" ("));
            amount_add(out, (double)map_get(&samples, id), UNIT_SAMPLES, "");
            buffer_add_byte(out, ')');
        }
    }
}

bool selection_finish(struct selection *selection, const char *input_name, struct error *error)
{
    const struct read_options *options = selection->options;
    choose_event(selection, NULL);
    CLEANUP(buffer_deinit) struct buffer others = {0};
    list_other_events(selection, !selection->event, &others);
    if (!selection->event && options->event)
        return error_set(error, "no samples of the event %s; the recording has: %s", options->event,
                         buffer_text(&others));
    if (options->snapshot > selection->snapshot ||
        (options->snapshot && !(selection->event && selection->event->snapshots)))
        return error_set(error, "there is no snapshot %ju; the recording has %ju", (uintmax_t)options->snapshot,
                         (uintmax_t)selection->snapshot);
    if (selection->event && others.size &&
        !(selection->event->snapshots && (options->event || selection->event->may_be_empty)))
        diagnostics_note(options->diagnostics, "%s: took %s; --event picks another: %s", input_name,
                         selection->event->name, buffer_text(&others));
    if (selection->snapshot > 1 && !options->snapshot)
        diagnostics_note(options->diagnostics, "%s: took the last of %ju snapshots; --snapshot picks another",
                         input_name, (uintmax_t)selection->snapshot);
    if (selection->filtered)
        diagnostics_note(options->diagnostics, "%s: --comm or --time left out %ju samples", input_name,
                         (uintmax_t)selection->filtered);
    return true;
}
