#include "collect/events/pmu.h"

#include <limits.h>
#include <stdlib.h>

#include "collect/system/procfs.h"
#include "formats/core/text/words.h"

/* A generic event names its PMU in the upper half of its config. */
#define PMU_TYPE_SHIFT 32

struct term {
    struct span name;
    uint64_t value;
    bool has_value;
};

static bool parse_term(struct span text, struct term *term, struct error *error)
{
    *term = (struct term){.name = SPAN(""), .value = 1, .has_value = span_find(text, SPAN("=")) != NULL};
    span_take_field(&text, '=', &term->name);
    if (!term->has_value)
        return true;
    return parse_number(text, &term->value) || error_usage(error, "%.*s needs a number", SPAN_ARGS(term->name));
}

static __u64 *whole_field(struct perf_event_attr *attr, struct span name)
{
    return span_equal(name, SPAN("config"))    ? &attr->config
           : span_equal(name, SPAN("config1")) ? &attr->config1
           : span_equal(name, SPAN("config2")) ? &attr->config2
           : span_equal(name, SPAN("period"))  ? &attr->sample_period
                                               : NULL;
}

/* `format` is like "config:0-7,32-35": the bits that take the value, from its lowest up. */
static bool scatter(struct span format, struct term term, struct perf_event_attr *attr, struct error *error)
{
    struct span field_name = SPAN("");
    span_take_field(&format, ':', &field_name);
    __u64 *field = whole_field(attr, field_name);
    if (!field)
        return error_set(error, "%.*s goes in %.*s, which collect cannot set", SPAN_ARGS(term.name),
                         SPAN_ARGS(field_name));
    unsigned width = 0;
    for (uint64_t first, last; procfs_take_range(&format, &first, &last);)
        for (uint64_t bit = first; bit <= last && bit < 64; bit++, width++) {
            *field = (*field & ~(UINT64_C(1) << bit)) | (term.value & 1) << bit;
            term.value >>= 1;
        }
    return term.value == 0 || error_usage(error, "%.*s has only %u bits", SPAN_ARGS(term.name), width);
}

static bool apply_field(const char *device, struct term term, struct perf_event_attr *attr, struct error *error)
{
    CLEANUP(buffer_deinit) struct buffer format = {0};
    if (term.name.size && procfs_read(&format, "%s/format/%.*s", device, SPAN_ARGS(term.name)))
        return scatter(buffer_span(&format), term, attr, error);
    __u64 *field = whole_field(attr, term.name);
    if (!field)
        return error_usage(error, "'%.*s' is in neither %s/events nor %s/format", SPAN_ARGS(term.name), device, device);
    *field = term.value;
    return true;
}

/* `given` are the user's terms, which must supply each field that the event leaves as "?". */
static bool apply_named_event(const char *device, struct span fields, struct span given, struct perf_event_attr *attr,
                              struct error *error)
{
    for (struct span text; span_take_field(&fields, ',', &text);) {
        struct term term;
        if (span_ends_with(text, SPAN("=?"))) {
            if (!span_find(given, span_head(text, text.size - 1)))
                return error_usage(error, "it needs a value for %.*s", SPAN_ARGS(span_head(text, text.size - 2)));
        } else if (!parse_term(text, &term, error) || !apply_field(device, term, attr, error)) {
            return false;
        }
    }
    return true;
}

bool pmu_encode(const char *folder, struct span pmu, struct span terms, struct perf_event_attr *attr,
                struct error *error)
{
    CLEANUP(buffer_deinit) struct buffer contents = {0};
    char device[PATH_MAX];
    snprintf(device, sizeof device, "%s/%.*s", folder, SPAN_ARGS(pmu));
    procfs_read(&contents, "%s/type", device);
    struct span digits = buffer_span(&contents);
    uint64_t type;
    if (!span_take_decimal(&digits, &type))
        return error_set(error, "this machine has no PMU named '%.*s'; %s lists them", SPAN_ARGS(pmu), folder);
    perf_attr_init(attr, (uint32_t)type, 0);
    for (struct span rest = terms, text; span_take_field(&rest, ',', &text);) {
        struct term term;
        if (!parse_term(span_trim(text), &term, error))
            return false;
        bool is_event = !term.has_value && procfs_read(&contents, "%s/events/%.*s", device, SPAN_ARGS(term.name));
        if (is_event ? !apply_named_event(device, span_trim(buffer_span(&contents)), terms, attr, error)
                     : !apply_field(device, term, attr, error))
            return false;
    }
    return true;
}

void pmu_units_deinit(struct pmu_units *units)
{
    for (size_t i = 0; i < units->count; i++)
        free(units->items[i].cpus);
    free(units->items);
    *units = (struct pmu_units){0};
}

static bool add_unit(const char *folder, struct span pmu, const char *file, struct pmu_unit unit,
                     struct pmu_units *units)
{
    CLEANUP(buffer_deinit) struct buffer cpus = {0};
    if (!procfs_read(&cpus, "%s/%.*s/%s", folder, SPAN_ARGS(pmu), file))
        return false;
    unit.cpus = memory_format("%s", buffer_text(&cpus));
    /* A kind of core may be all offline. */
    if (span_trim(span_of(unit.cpus)).size)
        ARRAY_PUSH(units, unit);
    else
        free(unit.cpus);
    return true;
}

/* A core's PMU has `cpus`. One that a whole package shares has `cpumask`, with one CPU of each package. */
void pmu_find_own_unit(const char *folder, struct span pmu, const struct perf_event_attr *attr, struct pmu_units *units)
{
    struct pmu_unit unit = {.type = attr->type, .config = attr->config};
    if (!add_unit(folder, pmu, "cpus", unit, units))
        add_unit(folder, pmu, "cpumask", unit, units);
}

void pmu_find_core_units(const char *folder, const struct perf_event_attr *attr, struct pmu_units *units)
{
    CLEANUP(buffer_deinit) struct buffer pmus = {0};
    size_t kinds = 0;
    procfs_list(&pmus, folder);
    for (struct span rest = buffer_span(&pmus), pmu; span_take_field(&rest, '\n', &pmu);) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%.*s/type", folder, SPAN_ARGS(pmu));
        uint32_t type = (uint32_t)procfs_number(path, 0);
        struct pmu_unit raw = {.type = type, .config = attr->config},
                        generic = {.type = attr->type, .config = attr->config | (uint64_t)type << PMU_TYPE_SHIFT};
        kinds += add_unit(folder, pmu, "cpus", attr->type == PERF_TYPE_RAW ? raw : generic, units);
    }
    if (kinds < 2)
        pmu_units_deinit(units);
}

const struct pmu_unit *pmu_unit_of_cpu(const struct pmu_units *units, int cpu)
{
    for (size_t i = 0; i < units->count; i++) {
        struct span rest = span_of(units->items[i].cpus);
        for (uint64_t first, last; procfs_take_range(&rest, &first, &last);)
            if (first <= (uint64_t)cpu && (uint64_t)cpu <= last)
                return &units->items[i];
    }
    return NULL;
}

void pmu_list(const char *folder, struct buffer *names)
{
    CLEANUP(buffer_deinit) struct buffer pmus = {0};
    CLEANUP(buffer_deinit) struct buffer events = {0};
    procfs_list(&pmus, folder);
    for (struct span pmus_left = buffer_span(&pmus), pmu; span_take_field(&pmus_left, '\n', &pmu);) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%.*s/events", folder, SPAN_ARGS(pmu));
        procfs_list(&events, path);
        for (struct span left = buffer_span(&events), name; span_take_field(&left, '\n', &name);)
            if (!span_find(name, SPAN("."))) /* NAME.unit and the like describe NAME */
                buffer_format(names, "%.*s/%.*s/\n", SPAN_ARGS(pmu), SPAN_ARGS(name));
    }
}
