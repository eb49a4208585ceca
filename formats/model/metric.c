#include "formats/model/metric.h"

#include "formats/core/limits.h"
#include "formats/core/memory.h"
#include "formats/core/text/words.h"

static const char *const event_synonyms[][2] = {
    {"task-clock", "cpu-clock"}, {"cpu-cycles", "cycles"},         {"faults", "page-faults"},
    {"cs", "context-switches"},  {"migrations", "cpu-migrations"}, {"branch-instructions", "branches"},
};

struct unit metric_parse_unit(struct span text)
{
    static const struct {
        const char *name;
        int exponent;
    } times[] = {
        {"nanoseconds", 0}, {"ns", 0}, {"microseconds", 3}, {"us", 3}, {"milliseconds", 6}, {"ms", 6}, {"seconds", 9},
    };
    for (size_t i = 0; i < COUNT_OF(times); i++)
        if (span_equal(text, span_of(times[i].name)))
            return (struct unit){SPAN(UNIT_NANOSECONDS), times[i].exponent};
    struct span rest = text;
    uint64_t decimals;
    if (span_take(&rest, SPAN("1e-")) && span_take_decimal(&rest, &decimals) && decimals <= LIMIT_WEIGHT_DECIMALS)
        return (struct unit){span_trim(rest), -(int)decimals};
    return (struct unit){text, 0};
}

/* "cycles:ppp" and "cpu/cycles/ppp" without the "ppp". A tracepoint's "sched:sched_switch" stays whole. */
static struct span without_modifiers(struct span name)
{
    size_t end = name.size;
    while (end && name.data[end - 1] && strchr("ukhIGHpPSDWeb", name.data[end - 1]))
        end--;
    if (end > 1 && name.data[end - 1] == ':')
        return span_head(name, end - 1);
    return end > 1 && name.data[end - 1] == '/' ? span_head(name, end) : name;
}

/* "cycles" of "cpu/cycles,period=7/", or of "cycles/period=7/". `*terms` gets the "period=7". */
static struct span without_pmu(struct span name, struct span *terms)
{
    struct span rest = name, pmu, inside, first;
    *terms = SPAN("");
    if (!span_ends_with(name, SPAN("/")) || !span_take_field(&rest, '/', &pmu) || !span_take_field(&rest, '/', &inside))
        return name;
    *terms = rest = inside;
    if (!span_take_field(&rest, ',', &first) || span_find(first, SPAN("=")))
        return pmu;
    *terms = rest;
    return first;
}

/* Terms such as "inv" and "event=0x3c" change what is counted. These only change how it is sampled. */
static bool only_affect_sampling(struct span terms)
{
    static const char *const starts[] = {"period=", "freq=", "call-graph=", "stack-size=", "max-stack=", "time="};
    for (struct span term; span_take_field(&terms, ',', &term);)
        if (term.size && !starts_with_any(term, starts, COUNT_OF(starts)))
            return false;
    return true;
}

static struct span normal_event(struct span name)
{
    struct span terms, plain = without_modifiers(name), bare = without_modifiers(without_pmu(plain, &terms));
    if (!only_affect_sampling(terms))
        return plain;
    for (size_t i = 0; i < COUNT_OF(event_synonyms); i++)
        if (span_equal(bare, span_of(event_synonyms[i][0])))
            return span_of(event_synonyms[i][1]);
    return bare;
}

bool metric_event_matches(struct span event, struct span wanted)
{
    struct span terms, plain = without_modifiers(event);
    if (span_equal(event, wanted) || span_equal(without_modifiers(without_pmu(plain, &terms)), wanted))
        return true;
    if (span_take(&event, SPAN("@"))) /* a map of bpftrace's */
        return span_equal(event, wanted);
    return span_equal(without_modifiers(wanted), wanted) && span_equal(normal_event(event), normal_event(wanted));
}

struct span metric_after_core_kind(struct span event)
{
    static const char *const kinds[] = {"cpu_core/", "cpu_atom/", "cpu_lowpower/", "armv8_", "armv9_", "apple_"};
    const char *slash = starts_with_any(event, kinds, COUNT_OF(kinds)) ? span_find(event, SPAN("/")) : NULL;
    return slash ? span_between(slash, span_end(event)) : SPAN("");
}

const char *metric_unit_of_event(struct span event)
{
    bool is_time = metric_event_matches(event, SPAN("cpu-clock")) || metric_event_matches(event, SPAN("offcpu-time"));
    return is_time ? UNIT_NANOSECONDS : UNIT_COUNT;
}

struct span metric_common_event(struct span a, struct span b)
{
    if (span_equal(a, b))
        return a;
    if (span_equal(without_modifiers(a), without_modifiers(b)))
        return without_modifiers(a);
    return span_equal(normal_event(a), normal_event(b)) ? normal_event(a) : SPAN("");
}

/* collect says "events" where perf's recordings and pprof's give a "count". */
static struct span normal_unit(struct span unit)
{
    struct unit parsed = metric_parse_unit(unit);
    return span_equal(unit, SPAN("events")) ? SPAN(UNIT_COUNT) : parsed.exponent ? unit : parsed.name;
}

struct span metric_common_unit(struct span a, struct span b)
{
    if (span_equal(a, b))
        return a;
    return span_equal(normal_unit(a), normal_unit(b)) ? normal_unit(a) : SPAN("");
}
