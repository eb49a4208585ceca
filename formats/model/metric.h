/* What a weight measures: an event, in a unit. Tools spell both in many ways, and only this file knows which spellings
 * mean the same. */
#pragma once

#include "formats/core/span.h"

#define UNIT_NANOSECONDS "nanoseconds"
#define UNIT_BYTES "bytes"
#define UNIT_SAMPLES "samples"
#define UNIT_COUNT "count"

/* A value times 10^`exponent` is an amount of `name`. */
struct unit {
    struct span name;
    int exponent;
};

/* Times become nanoseconds, and "1e-2 samples" becomes samples. The result may point into `text`. */
struct unit metric_parse_unit(struct span text);
/* The unit of a perf event's periods. */
const char *metric_unit_of_event(struct span event);

/* Whether --event `wanted` picks `event`: "cycles" picks "cycles:ppp" and "cpu/cycles/", but "cycles:k" does not pick
 * "cycles:u". */
bool metric_event_matches(struct span event, struct span wanted);
/* perf splits an event by the kind of core on a hybrid processor. Gives the "/cycles/P" of "cpu_atom/cycles/P" and its
 * kin, and an empty text for any other event. */
struct span metric_after_core_kind(struct span event);
/* What to call the sum of two events or two units, or an empty text where they must not be added. The result keeps as
 * much of the spelling as the two share, and may point into them. */
struct span metric_common_event(struct span a, struct span b);
struct span metric_common_unit(struct span a, struct span b);
