/* What the runs used as a whole, by the kernel's count and not by samples. */
#pragma once

#include "formats/core/buffer.h"
#include "render/analysis/diff/measurements.h"

enum resource {
    RESOURCE_CPU,
    RESOURCE_ELAPSED,
    RESOURCE_PEAK_MEMORY,
    RESOURCE_INSTRUCTIONS,
    RESOURCES,
};

struct resource_kind {
    const char *name, *json_key, *unit;
    enum fact_count count;
};

extern const struct resource_kind resource_kinds[RESOURCES];

struct resource_change {
    bool known; /* every run states it, and it means something for runs that were paired this way */
    struct change change;
    struct effort effort;
};

/* `runs` are those of the measurements. */
struct resource_change resource_judge(enum resource resource, const struct measurements *measurements,
                                      struct profile *const *runs, enum pairing pairing);
/* Appends "elapsed time from 1.00 s to 3.90 s, +290.0% (interval +228.0% to +352.0%)", with `verb` before "from". */
void resource_add(struct buffer *out, enum resource resource, const char *verb, struct change change);
