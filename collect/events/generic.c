#include "collect/events/generic.h"

#include <strings.h>

#include "formats/model/metric.h"

static const struct named_event {
    const char *name, *alias;
    uint32_t type, config;
    const char *unit;
    bool needs_kernel;
} named_events[] = {
#define HARDWARE(config) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##config
#define SOFTWARE(config) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##config
    {"cpu-clock", NULL, SOFTWARE(CPU_CLOCK), UNIT_NANOSECONDS, false},
    {"task-clock", NULL, SOFTWARE(TASK_CLOCK), UNIT_NANOSECONDS, false},
    {"page-faults", "faults", SOFTWARE(PAGE_FAULTS), "events", false},
    {"minor-faults", NULL, SOFTWARE(PAGE_FAULTS_MIN), "events", false},
    {"major-faults", NULL, SOFTWARE(PAGE_FAULTS_MAJ), "events", false},
    {"context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES), "events", true},
    {"cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS), "events", true},
    {"alignment-faults", NULL, SOFTWARE(ALIGNMENT_FAULTS), "events", false},
    {"emulation-faults", NULL, SOFTWARE(EMULATION_FAULTS), "events", false},
    {"cycles", "cpu-cycles", HARDWARE(CPU_CYCLES), "cycles", false},
    {"instructions", NULL, HARDWARE(INSTRUCTIONS), "events", false},
    {"branches", "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS), "events", false},
    {"branch-misses", NULL, HARDWARE(BRANCH_MISSES), "events", false},
    {"cache-references", NULL, HARDWARE(CACHE_REFERENCES), "events", false},
    {"cache-misses", NULL, HARDWARE(CACHE_MISSES), "events", false},
    {"bus-cycles", NULL, HARDWARE(BUS_CYCLES), "cycles", false},
    {"ref-cycles", NULL, HARDWARE(REF_CPU_CYCLES), "cycles", false},
    {"stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND), "cycles", false},
    {"stalled-cycles-backend", "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND), "cycles", false},
#undef HARDWARE
#undef SOFTWARE
};

/* Both in the order of the kernel's numbers; each operation is followed by its misses. */
static const char *const caches[] = {"L1-dcache", "L1-icache", "LLC", "dTLB", "iTLB", "branch", "node"};
static const char *const operations[] = {"loads",        "load-misses", "stores",
                                         "store-misses", "prefetches",  "prefetch-misses"};

static bool is_named(struct span name, const char *candidate)
{
    return candidate && strlen(candidate) == name.size && strncasecmp(candidate, name.data, name.size) == 0;
}

static bool encode_cache_event(struct span name, struct perf_event_attr *attr)
{
    for (size_t cache = 0; cache < COUNT_OF(caches); cache++)
        for (size_t operation = 0; operation < COUNT_OF(operations); operation++) {
            char candidate[32];
            snprintf(candidate, sizeof candidate, "%s-%s", caches[cache], operations[operation]);
            if (is_named(name, candidate)) {
                perf_attr_init(attr, PERF_TYPE_HW_CACHE, cache | (operation / 2) << 8 | (operation % 2) << 16);
                return true;
            }
        }
    return false;
}

bool generic_encode(struct span name, struct event *event)
{
    for (const struct named_event *row = named_events; row < named_events + COUNT_OF(named_events); row++)
        if (is_named(name, row->name) || is_named(name, row->alias)) {
            perf_attr_init(&event->attr, row->type, row->config);
            event->unit = row->unit;
            event->needs_kernel = row->needs_kernel;
            return true;
        }
    return encode_cache_event(name, &event->attr);
}

void generic_list(struct buffer *names)
{
    for (size_t i = 0; i < COUNT_OF(named_events); i++)
        buffer_format(names, "%s\n", named_events[i].name);
    for (size_t cache = 0; cache < COUNT_OF(caches); cache++)
        for (size_t operation = 0; operation < COUNT_OF(operations); operation++)
            buffer_format(names, "%s-%s\n", caches[cache], operations[operation]);
}
