#include "collect/events/event.h"

#include <stdlib.h>

#include "collect/events/function.h"
#include "collect/events/generic.h"
#include "collect/events/sampling.h"
#include "collect/system/clock.h"
#include "formats/model/metric.h"

#define MAX_PRECISION 3
/* A prime, which keeps it out of step with a program's loops. */
#define PAGE_FAULT_PERIOD 61

void event_list_deinit(struct event_list *list)
{
    for (size_t i = 0; i < list->events.count; i++) {
        free(list->events.items[i].name);
        pmu_units_deinit(&list->events.items[i].units);
        buffer_deinit(&list->events.items[i].format);
    }
    free(list->events.items);
    tracefs_deinit(&list->tracefs);
}

static bool apply_modifiers(struct event *event, struct span modifiers, struct error *error)
{
    bool user = false, kernel = false;
    unsigned precision = 0;
    for (size_t i = 0; i < modifiers.size; i++) {
        char letter = modifiers.data[i];
        user |= letter == 'u';
        kernel |= letter == 'k';
        precision += letter == 'p';
        if (!strchr("ukp", letter) || precision > MAX_PRECISION)
            return error_usage(error, "the modifiers are u, k, and p up to three times");
    }
    if (user || kernel) {
        event->attr.exclude_user = !user;
        event->attr.exclude_kernel = !kernel;
        event->attr.exclude_hv = 1;
    }
    event->needs_kernel |= kernel;
    event->attr.precise_ip = precision;
    /* Some processors cannot be precise inside a guest. */
    event->attr.exclude_guest = precision > 0;
    return true;
}

static bool parse_call(struct event_list *list, struct event *event, struct span text, struct error *error)
{
    CLEANUP(function_deinit) struct function function = {0};
    uint64_t id;
    if (!function_find(&function, text, list->target, error) ||
        !tracefs_add_probe(&list->tracefs, &function, &id, error))
        return false;
    perf_attr_init(&event->attr, PERF_TYPE_TRACEPOINT, id);
    event->unit = "calls";
    event->is_call = true;
    return true;
}

static bool parse_pmu_event(struct event *event, struct span text, struct error *error)
{
    struct span pmu, terms;
    span_take_field(&text, '/', &pmu);
    if (!span_find(text, SPAN("/")) || !span_take_field(&text, '/', &terms))
        return error_usage(error, "a PMU's event is written PMU/TERMS/, with a closing slash");
    span_take(&text, SPAN(":"));
    if (!pmu_encode(PMU_FOLDER, pmu, terms, &event->attr, error))
        return false;
    pmu_find_own_unit(PMU_FOLDER, pmu, &event->attr, &event->units);
    return apply_modifiers(event, text, error);
}

static bool parse_raw(struct span name, struct perf_event_attr *attr)
{
    uint64_t config;
    if (!(span_take(&name, SPAN("r0x")) || span_take(&name, SPAN("r"))) || !span_take_hex(&name, &config) || name.size)
        return false;
    perf_attr_init(attr, PERF_TYPE_RAW, config);
    return true;
}

static bool parse_event(struct event_list *list, struct event *event, struct error *error)
{
    struct span rest = span_of(event->name), first = SPAN(""), second;
    if (span_take(&rest, SPAN("call:")))
        return parse_call(list, event, rest, error);
    if (span_find(rest, SPAN("/")))
        return parse_pmu_event(event, rest, error);
    span_take_field(&rest, ':', &first);
    if (generic_encode(first, event) || parse_raw(first, &event->attr)) {
        if (event_takes_counter(event))
            pmu_find_core_units(PMU_FOLDER, &event->attr, &event->units);
        return apply_modifiers(event, rest, error);
    }
    if (!span_take_field(&rest, ':', &second) || strspn(second.data, "ukp") >= second.size)
        return error_usage(error, "there is no such event; `collect --list` shows those that work here");
    uint64_t id;
    if (!tracefs_find(&list->tracefs, first, second, &id, error))
        return false;
    perf_attr_init(&event->attr, PERF_TYPE_TRACEPOINT, id);
    event->attr.sample_type |= PERF_SAMPLE_RAW;
    tracefs_read_format(&list->tracefs, first, second, id, &event->format);
    event->needs_kernel = true;
    return apply_modifiers(event, rest, error);
}

/* The commas between a PMU's slashes do not end its name; the slashes of a call's file are no such pair. */
static size_t name_size(const char *text)
{
    bool is_call = span_starts_with(span_of(text), SPAN("call:")), in_terms = false;
    size_t size = 0;
    for (; text[size] && (text[size] != ',' || in_terms); size++)
        in_terms ^= text[size] == '/' && !is_call;
    return size;
}

static bool add_event(struct event_list *list, struct span name, struct error *error)
{
    for (size_t i = 0; i < list->events.count; i++)
        if (span_equal(name, span_of(list->events.items[i].name)))
            return error_usage(error, "it is named twice");
    ARRAY_PUSH(&list->events, (struct event){.name = memory_copy(name.data, name.size), .unit = "events"});
    return parse_event(list, &list->events.items[list->events.count - 1], error);
}

bool event_list_add(struct event_list *list, const char *text, struct error *error)
{
    do {
        struct span name = {text, name_size(text)};
        if (!add_event(list, name, error))
            return error_prefix(error, "event '%.*s'", SPAN_ARGS(name));
        text += name.size;
    } while (*text++);
    return true;
}

bool event_takes_counter(const struct event *event)
{
    uint32_t type = event->attr.type;
    return type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE || type == PERF_TYPE_RAW || event->units.count;
}

bool event_is_constant(const struct event *event)
{
    const struct perf_event_attr *attr = &event->attr;
    return attr->type == PERF_TYPE_HARDWARE && !attr->exclude_user &&
           (attr->config == PERF_COUNT_HW_CPU_CYCLES || attr->config == PERF_COUNT_HW_INSTRUCTIONS);
}

bool event_is_cpu_time(const struct event *event)
{
    return strcmp(event->unit, UNIT_NANOSECONDS) == 0 && !event->attr.exclude_user && !event->attr.exclude_kernel;
}

/* To hold a frequency, the kernel guesses each period from the last. An event that comes in bursts defeats that, and
 * one function gets the weight of another's burst. */
static uint64_t default_period(const struct event *event)
{
    const struct perf_event_attr *attr = &event->attr;
    if (attr->type != PERF_TYPE_SOFTWARE || strcmp(event->unit, UNIT_NANOSECONDS) == 0)
        return attr->type == PERF_TYPE_TRACEPOINT;
    bool is_fault = attr->config == PERF_COUNT_SW_PAGE_FAULTS || attr->config == PERF_COUNT_SW_PAGE_FAULTS_MIN;
    return is_fault ? PAGE_FAULT_PERIOD : attr->config > PERF_COUNT_SW_TASK_CLOCK;
}

uint64_t event_set_rate(struct event *event, uint64_t frequency, uint64_t period)
{
    struct perf_event_attr *attr = &event->attr;
    period = attr->sample_period ?: period;
    if (!period && !frequency)
        period = default_period(event);
    if (!period) {
        attr->freq = 1;
        attr->sample_freq = frequency ?: SAMPLING_DEFAULT_FREQUENCY;
        return strcmp(event->unit, UNIT_NANOSECONDS) == 0 ? NS_PER_SECOND / attr->sample_freq : 0;
    }
    /* Asked to report periods, the kernel samples every occurrence of a software event, whatever the period. */
    if (!event_takes_counter(event))
        attr->sample_type &= ~(uint64_t)PERF_SAMPLE_PERIOD;
    attr->sample_period = period;
    return period;
}
