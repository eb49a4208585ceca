#include "collect/engines/perf/counters.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

void counters_deinit(struct counters *counters)
{
    for (size_t i = 0; i < counters->open.count; i++)
        close(counters->open.items[i].fd);
    free(counters->open.items);
}

static int open_one(const struct scope *scope, size_t place, struct perf_event_attr attr, const struct pmu_unit *unit,
                    int cpu)
{
    struct perf_event_attr plain = attr;
    if (unit) {
        attr.type = unit->type;
        attr.config = unit->config;
    }
    int fd = scope_open(scope, &attr, place, cpu);
    /* Arm before Linux 6.6 knows no PMU in a generic event, and picks it by the CPU. */
    bool tries_plain = fd < 0 && errno == ENOENT && cpu >= 0 && attr.config != plain.config;
    return tries_plain ? scope_open(scope, &plain, place, cpu) : fd;
}

int counters_open(struct counters *counters, const struct scope *scope, size_t place, struct perf_event_attr attr,
                  const struct pmu_units *units, bool by_cpu)
{
    bool is_thread = scope->target->scope != SCOPE_SYSTEM;
    for (size_t i = 0; is_thread && units->count && i < scope->cpus.count; i++)
        counters->misses_cpus |= !pmu_unit_of_cpu(units, scope->cpus.items[i]);
    size_t opened = 0;
    for (size_t i = 0; i < (by_cpu ? scope->cpus.count : units->count ?: 1); i++) {
        int cpu = by_cpu ? scope->cpus.items[i] : -1;
        const struct pmu_unit *unit = by_cpu ? pmu_unit_of_cpu(units, cpu) : units->count ? &units->items[i] : NULL;
        if (units->count && !unit)
            continue;
        int fd = open_one(scope, place, attr, unit, cpu);
        if (fd < 0)
            return errno;
        ARRAY_PUSH(&counters->open, (struct open_counter){fd, i, is_thread && opened});
        opened++;
    }
    return opened ? 0 : ENODEV;
}

void counters_switch(const struct counters *counters, bool on)
{
    for (size_t i = 0; i < counters->open.count; i++)
        ioctl(counters->open.items[i].fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

void counters_set_period(const struct counters *counters, uint64_t period)
{
    for (size_t i = 0; i < counters->open.count; i++)
        ioctl(counters->open.items[i].fd, PERF_EVENT_IOC_PERIOD, &period);
}

bool counters_read(const struct counters *counters, struct counter_reading *sum)
{
    *sum = (struct counter_reading){0};
    for (size_t i = 0; i < counters->open.count; i++) {
        struct counter_reading part = {0};
        if (read(counters->open.items[i].fd, &part, sizeof part) < 0)
            return false;
        sum->count += part.count;
        sum->enabled_ns += counters->open.items[i].repeats_enabled_time ? 0 : part.enabled_ns;
        sum->running_ns += part.running_ns;
        sum->lost += part.lost;
    }
    /* Time on the other CPUs cannot be told from time without a counter, and must not be made up for. */
    if (counters->misses_cpus)
        sum->enabled_ns = sum->running_ns;
    return true;
}
