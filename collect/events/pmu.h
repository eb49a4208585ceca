/* The events that a PMU describes in sysfs. `folder` is PMU_FOLDER, except in tests. */
#pragma once

#include "formats/core/error.h"
#include "formats/recording/writer.h"

#define PMU_FOLDER "/sys/bus/event_source/devices"

/* `terms` has commas between its items. Each is the name of one of the PMU's events, or FIELD[=VALUE] for one of its
 * format's fields, config, config1, config2 or period. A later one overrides an earlier. */
bool pmu_encode(const char *folder, struct span pmu, struct span terms, struct perf_event_attr *attr,
                struct error *error);
/* The hardware that counts an event on some of the CPUs, and how the event is written for it. */
struct pmu_unit {
    uint32_t type;
    uint64_t config;
    char *cpus; /* as "0-3,8" */
};

/* With none, the event is the same on every CPU. */
struct pmu_units {
    struct pmu_unit *items;
    size_t count, capacity;
};

void pmu_units_deinit(struct pmu_units *units);
/* For an event of this PMU: adds the PMU if it names its CPUs. */
void pmu_find_own_unit(const char *folder, struct span pmu, const struct perf_event_attr *attr,
                       struct pmu_units *units);
/* For a generic or raw event: adds the PMU of each kind of core, if the processor has several kinds. */
void pmu_find_core_units(const char *folder, const struct perf_event_attr *attr, struct pmu_units *units);
/* NULL where none of them is on that CPU. */
const struct pmu_unit *pmu_unit_of_cpu(const struct pmu_units *units, int cpu);
/* Appends each named event as "PMU/NAME/", one a line. */
void pmu_list(const char *folder, struct buffer *names);
