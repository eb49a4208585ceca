/* The events that a PMU describes in sysfs. `folder` is PMU_FOLDER, except in tests. */
#pragma once

#include "formats/core/error.h"
#include "formats/recording/writer.h"

#define PMU_FOLDER "/sys/bus/event_source/devices"

/* `terms` has commas between its items. Each is the name of one of the PMU's events, or FIELD[=VALUE] for one of its
 * format's fields, config, config1, config2 or period. A later one overrides an earlier. */
bool pmu_encode(const char *folder, struct span pmu, struct span terms, struct perf_event_attr *attr,
                struct error *error);
/* Appends each named event as "PMU/NAME/", one a line. */
void pmu_list(const char *folder, struct buffer *names);
