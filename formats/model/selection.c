#include "formats/model/selection.h"

#include <stdlib.h>
#include <strings.h>

#include "formats/core/names/name.h"
#include "formats/core/text.h"
#include "formats/model/amount.h"

enum {
    LISTED_NAME_BYTES = 80,
    LIST_BYTES = 500,
    CORE_EVENT_BYTES = 128,
};

static bool parse_seconds(const char *text, const char *end, uint64_t *nanoseconds)
{
    char *stop;
    double seconds = strtod(text, &stop);
    if (text != end && (stop != end || !(seconds >= 0 && seconds < 1e10)))
        return false;
    if (text != end)
        *nanoseconds = (uint64_t)(seconds * 1e9 + 0.5);
    return true;
}

bool time_range_parse(void *field, const char *text, struct error *error)
{
    struct time_range *range = field;
    *range = (struct time_range){0, UINT64_MAX};
    const char *comma = strchr(text, ',');
    if (comma && parse_seconds(text, comma, &range->from) &&
        parse_seconds(comma + 1, strchr(comma, '\0'), &range->to) && range->from < range->to)
        return true;
    return error_usage(error, "takes FROM,TO in seconds after the first sample, such as 1.5,4 or 10, and not '%s'",
                       text);
}

void selector_init(struct selector *selector, const struct selection *selection)
{
    *selector = (struct selector){.selection = selection, .chosen = NO_METRIC, .earliest = UINT64_MAX};
}

void selector_deinit(struct selector *selector)
{
    free(selector->metrics.items);
    free(selector->metric_of_text.items);
    interner_deinit(&selector->texts);
    interner_deinit(&selector->judged_threads);
    free(selector->takes_judged_thread.items);
    buffer_deinit(&selector->scratch);
}

/* The kinds of core share one metric, "cpu/...", unless --event names a kind. The result may point into `room`. */
static struct span on_any_core(const struct selector *selector, struct span event, char room[static CORE_EVENT_BYTES])
{
    const char *wanted = selector->selection->event;
    struct span rest = metric_after_core_kind(event);
    if (!rest.size || rest.size >= CORE_EVENT_BYTES - strlen("cpu") ||
        (wanted && metric_after_core_kind(span_of(wanted)).size))
        return event;
    snprintf(room, CORE_EVENT_BYTES, "cpu%.*s", SPAN_ARGS(rest));
    return span_of(room);
}

metric_id selector_add_metric(struct selector *selector, struct metric metric)
{
    char room[CORE_EVENT_BYTES];
    uint32_t name = interner_add(&selector->texts, on_any_core(selector, metric.event, room));
    metric.event = interner_text(&selector->texts, name);
    metric.unit.name = interner_keep(&selector->texts, metric.unit.name);
    ARRAY_PUSH(&selector->metrics, metric);
    while (selector->metric_of_text.count < interner_count(&selector->texts))
        ARRAY_PUSH(&selector->metric_of_text, 0);
    if (!selector->metric_of_text.items[name])
        selector->metric_of_text.items[name] = (metric_id)selector->metrics.count;
    return (metric_id)selector->metrics.count - 1;
}

metric_id selector_find_metric(const struct selector *selector, struct span event)
{
    if (selector->chosen != NO_METRIC && span_equal(event, selector->metrics.items[selector->chosen].event))
        return selector->chosen;
    char room[CORE_EVENT_BYTES];
    uint32_t name = interner_find(&selector->texts, on_any_core(selector, event, room));
    return selector->metrics.count && (name || !event.size) ? selector->metric_of_text.items[name] - 1 : NO_METRIC;
}

/* An exact name or the input's default comes first. Failing that, `met` will do if it fits; NO_METRIC stands for any.
 */
static metric_id best_metric(const struct selector *selector, metric_id met)
{
    const char *wanted = selector->selection->event;
    const struct metric *metrics = selector->metrics.items;
    if (wanted && selector_find_metric(selector, span_of(wanted)) != NO_METRIC)
        return selector_find_metric(selector, span_of(wanted));
    for (metric_id id = 0; !wanted && id < selector->metrics.count; id++)
        if (metrics[id].is_default)
            return id;
    for (metric_id id = met == NO_METRIC ? 0 : met; id < selector->metrics.count && id <= met; id++)
        if (!wanted || metric_event_matches(metrics[id].event, span_of(wanted)))
            return id;
    return NO_METRIC;
}

static void add_metric_name(struct buffer *out, const struct metric *metric)
{
    text_add_printable(out,
                       metric->event.size ? span_head(metric->event, LISTED_NAME_BYTES) : SPAN("one without a name"));
}

/* Appends "a (3 samples), b": the metrics that were not chosen. */
static void list_others(const struct selector *selector, struct buffer *out)
{
    for (metric_id id = 0; id < selector->metrics.count; id++) {
        const struct metric *metric = &selector->metrics.items[id];
        bool is_offered = selector->chosen == NO_METRIC || (!selector->selection->event && !metric->is_minor &&
                                                            !selector->selection->keeps_other_metrics);
        if (id == selector->chosen || !(is_offered || metric->left_out))
            continue;
        buffer_add(out, out->size ? SPAN(", ") : SPAN(""));
        if (out->size > LIST_BYTES) {
            buffer_add(out, SPAN("..."));
            return;
        }
        add_metric_name(out, metric);
        if (metric->left_out) {
            buffer_add(out, SPAN(" ("));
            amount_add(out, (double)metric->left_out, UNIT_SAMPLES, "");
            buffer_add_byte(out, ')');
        }
    }
}

bool selector_choose(struct selector *selector, struct error *error)
{
    if (selector->chosen == NO_METRIC)
        selector->chosen = best_metric(selector, NO_METRIC);
    if (selector->chosen != NO_METRIC || !selector->selection->event || !selector->metrics.count)
        return true;
    CLEANUP(buffer_deinit) struct buffer others = {0};
    list_others(selector, &others);
    return error_set(error, "has no event '%s'; choose one of: %s", selector->selection->event, buffer_text(&others));
}

static bool takes_metric(struct selector *selector, struct sample *sample)
{
    if (selector->metrics.count == 0)
        return true;
    if (selector->chosen == NO_METRIC)
        selector->chosen = best_metric(selector, sample->values ? NO_METRIC : sample->metric);
    if (sample->values && selector->chosen != NO_METRIC) {
        sample->metric = selector->chosen;
        sample->value = sample->values[selector->chosen];
    }
    struct metric *metric = &selector->metrics.items[sample->metric];
    uint64_t snapshot = selector->selection->snapshot;
    if (sample->metric == selector->chosen)
        return !metric->in_snapshots || !snapshot || snapshot == selector->snapshot;
    metric->left_out += metric->in_snapshots || sample->values ? 0 : sample->count;
    return false;
}

/* A sample before the origin counts as at it, so that ranges which join lose nothing. */
static bool takes_time(struct selector *selector, struct sample *sample)
{
    const struct selection *selection = selector->selection;
    selector->lacks_times |= !sample->has_time;
    __int128_t start = (__int128_t)sample->time - selector->origin, end = start + sample->length;
    __int128_t first = selection->time_from && start < selection->time_from ? selection->time_from : start;
    __int128_t last = end < selection->time_to ? end : selection->time_to;
    bool begins_inside = first == start && start < selection->time_to;
    if (!sample->has_time || (!begins_inside && first >= last))
        return false;
    if (last - first < sample->length) {
        uint64_t length = (uint64_t)(last - first);
        sample->value = (uint64_t)((__uint128_t)sample->value * length / sample->length);
        /* A wait that reaches into the range is one of the range's waits, however little of it does. */
        uint64_t count = (uint64_t)((__uint128_t)sample->count * length / sample->length);
        sample->count = count ? count : sample->count > 0;
        sample->time += (uint64_t)(first - start);
        sample->length = length;
    }
    return true;
}

/* By its own name, or by the one that its frame has. */
static bool takes_command(struct selector *selector, struct span name)
{
    struct span wanted = span_of(selector->selection->comm);
    selector->scratch.size = 0;
    name_clean_command(&selector->scratch, name);
    return span_equal(name, wanted) || span_equal(buffer_span(&selector->scratch), wanted);
}

static bool takes_thread(struct selector *selector, const struct sample_thread *thread)
{
    const struct selection *selection = selector->selection;
    struct buffer *key = &selector->scratch;
    key->size = 0;
    buffer_add_decimal(key, thread->tid);
    size_t digits = key->size;
    buffer_add_byte(key, ' ');
    buffer_add(key, thread->name);
    uint32_t id = interner_add(&selector->judged_threads, buffer_span(key));
    if (id > selector->takes_judged_thread.count)
        ARRAY_PUSH(&selector->takes_judged_thread,
                   selection->matches_thread(selection->thread_pattern, span_after(buffer_span(key), digits + 1)) ||
                       (thread->tid &&
                        selection->matches_thread(selection->thread_pattern, span_head(buffer_span(key), digits))));
    return selector->takes_judged_thread.items[id - 1];
}

bool selector_takes_thread(struct selector *selector, const struct sample_thread *thread)
{
    const struct selection *selection = selector->selection;
    return (!selection->comm || takes_command(selector, thread->name)) &&
           (!selection->matches_thread || takes_thread(selector, thread));
}

static bool takes_state(const char *wanted, struct span state)
{
    for (struct span rest = span_of(wanted), one; state.size && span_take_field(&rest, ',', &one);)
        if (one.size == state.size && strncasecmp(one.data, state.data, one.size) == 0)
            return true;
    return false;
}

static bool leave_out(struct selector *selector, const struct sample *sample)
{
    selector->left_out += sample->count;
    selector->left_any_out = true;
    return false;
}

bool selector_takes(struct selector *selector, struct sample *sample)
{
    const struct selection *selection = selector->selection;
    if (sample->has_time && !selector->has_origin) {
        selector->has_origin = true;
        selector->origin = sample->time;
    }
    if (!takes_metric(selector, sample))
        return false;
    if (selection->has_time_range && !takes_time(selector, sample))
        return leave_out(selector, sample);
    if (sample->has_time) {
        selector->earliest = sample->time < selector->earliest ? sample->time : selector->earliest;
        selector->latest = sample->time > selector->latest ? sample->time : selector->latest;
    }
    if (!selector_takes_thread(selector, &sample->thread) ||
        (selection->states && !takes_state(selection->states, sample->state)))
        return leave_out(selector, sample);
    return true;
}

bool selector_has_snapshots(const struct selector *selector)
{
    return selector->chosen != NO_METRIC && selector->metrics.items[selector->chosen].in_snapshots;
}

bool selector_begin_snapshot(struct selector *selector, uint64_t number)
{
    selector->snapshot = number;
    return selector_has_snapshots(selector) && !selector->selection->snapshot;
}

bool selector_finish(struct selector *selector, const char *input_name, const struct diagnostics *diagnostics,
                     struct error *error)
{
    const struct selection *selection = selector->selection;
    if (!selector_choose(selector, error))
        return false;
    if (selector->lacks_times)
        return error_set(error, "--time needs the time of each sample, and some have none; `perf script -F +time` adds "
                                "it to perf's text");
    if (selection->snapshot > (selector_has_snapshots(selector) ? selector->snapshot : 0))
        return error_set(error, "there is no snapshot %ju; the input has %ju", (uintmax_t)selection->snapshot,
                         (uintmax_t)selector->snapshot);
    CLEANUP(buffer_deinit) struct buffer others = {0};
    list_others(selector, &others);
    if (others.size) {
        selector->scratch.size = 0;
        add_metric_name(&selector->scratch, &selector->metrics.items[selector->chosen]);
        diagnostics_note(diagnostics, "%s: showing %s; --event picks another: %s", input_name,
                         buffer_text(&selector->scratch), buffer_text(&others));
    }
    if (selector_has_snapshots(selector) && selector->snapshot > 1 && !selection->snapshot)
        diagnostics_note(diagnostics, "%s: took the last of %ju snapshots; --snapshot picks another", input_name,
                         (uintmax_t)selector->snapshot);
    if (selector->left_out)
        diagnostics_note(diagnostics, "%s:%s%s%s%s left out %ju samples", input_name, selection->comm ? " --comm" : "",
                         selection->matches_thread ? " --thread" : "", selection->has_time_range ? " --time" : "",
                         selection->states ? " --state" : "", (uintmax_t)selector->left_out);
    return true;
}
