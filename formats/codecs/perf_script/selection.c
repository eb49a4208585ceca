#include "formats/codecs/perf_script/selection.h"

#include <inttypes.h>
#include <stdlib.h>

#include "formats/codecs/perf_script/header_line.h"
#include "formats/core/text.h"

enum {
    EVENTS_NAMED = 12,
};

void script_selection_deinit(struct script_selection *selection)
{
    interner_deinit(&selection->events);
    free(selection->event_samples.items);
}

static bool is_chosen_event(struct script_selection *selection, struct span name)
{
    if (selection->has_event && span_equal(name, interner_text(&selection->events, selection->event)))
        return true;
    uint32_t id = interner_add(&selection->events, name);
    const char *wanted = selection->options->event;
    if (!selection->has_event && (!wanted || facts_event_matches(name, span_of(wanted)))) {
        selection->event = id;
        return selection->has_event = true;
    }
    while (selection->event_samples.count <= id)
        ARRAY_PUSH(&selection->event_samples, 0);
    selection->event_samples.items[id]++;
    return false;
}

static bool is_in_time(struct script_selection *selection, const struct batch_sample *sample)
{
    const struct read_options *options = selection->options;
    if (!options->has_time_range)
        return true;
    if (!(sample->fields & FIELD_TIME)) {
        selection->without_time++;
        return false;
    }
    uint64_t since = sample->time > selection->origin ? sample->time - selection->origin : 0;
    bool is_inside = read_options_take_time(options, since);
    selection->other_time += !is_inside;
    return is_inside;
}

bool script_selection_takes(struct script_selection *selection, const struct batch_sample *sample, uint64_t *weight)
{
    if (!selection->has_time && (sample->fields & FIELD_TIME)) {
        selection->has_time = true;
        selection->origin = sample->time;
        selection->earliest = UINT64_MAX;
    }
    if (!is_chosen_event(selection, sample->event) || !is_in_time(selection, sample))
        return false;
    if (sample->fields & FIELD_TIME) {
        selection->earliest = sample->time < selection->earliest ? sample->time : selection->earliest;
        selection->latest = sample->time > selection->latest ? sample->time : selection->latest;
    }
    selection->other_comm += sample->is_other_comm;
    if (sample->is_other_comm)
        return false;
    bool has_period = (sample->fields & FIELD_PERIOD) && sample->period;
    *weight = has_period ? sample->period : 1;
    selection->with_period += has_period;
    selection->period = selection->taken++ == 0 || selection->period == *weight ? *weight : 0;
    return true;
}

static void add_other_events(struct buffer *out, const struct script_selection *selection)
{
    size_t named = 0;
    for (uint32_t id = 0; id < selection->event_samples.count; id++) {
        uint64_t samples = selection->event_samples.items[id];
        if (samples == 0 || named++ >= EVENTS_NAMED)
            continue;
        buffer_add(out, named > 1 ? SPAN(", ") : SPAN(""));
        text_add_printable(out,
                           id ? span_head(interner_text(&selection->events, id), 100) : SPAN("one without a name"));
        buffer_format(out, " (%" PRIu64 " sample%s)", samples, samples == 1 ? "" : "s");
    }
    if (named > EVENTS_NAMED)
        buffer_format(out, " and %zu more", named - EVENTS_NAMED);
}

static void report(const struct script_selection *selection, const char *name, const char *event, const char *others)
{
    const struct diagnostics *diagnostics = selection->options->diagnostics;
    if (others[0])
        diagnostics_note(diagnostics, "%s: showing the event %s; left out, for --event to pick: %s", name,
                         event[0] ? event : "without a name", others);
    if (selection->other_time)
        diagnostics_note(diagnostics, "%s: --time left out %" PRIu64 " samples", name, selection->other_time);
    if (selection->other_comm)
        diagnostics_note(diagnostics, "%s: --comm left out %" PRIu64 " samples", name, selection->other_comm);
    if (selection->with_period && selection->with_period < selection->taken)
        diagnostics_warn(diagnostics,
                         "%s: %" PRIu64 " of %" PRIu64
                         " samples have no period and weigh 1; --samples weighs all alike",
                         name, selection->taken - selection->with_period, selection->taken);
}

bool script_selection_finish(const struct script_selection *selection, const char *input_name,
                             struct profile_facts *facts, struct error *error)
{
    CLEANUP(buffer_deinit) struct buffer others = {0};
    add_other_events(&others, selection);
    if (!selection->has_event && others.size)
        return error_set(error, "no samples of the event %s; the text has %s", selection->options->event,
                         buffer_text(&others));
    if (selection->without_time)
        return error_set(error, "--time needs the time of each sample; add it with `perf script -F +time`");
    struct span event = interner_text(&selection->events, selection->event);
    facts_set_event(facts, event, span_of(selection->with_period ? facts_unit_of_event(event) : UNIT_SAMPLES));
    facts->period = selection->period;
    uint64_t duration = selection->latest > selection->earliest ? selection->latest - selection->earliest : 0;
    facts->counts[COUNT_DURATION] = duration <= INT64_MAX ? duration : 0;
    report(selection, input_name, facts->event, buffer_text(&others));
    return true;
}
