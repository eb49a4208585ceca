/* How much a report shows: --nodecount and --nodefraction. */
#pragma once

#include "render/views/view.h"

extern const struct option_group row_limits_group;

struct row_limits {
    size_t count;          /* the most entries; SIZE_MAX for all */
    uint64_t least_weight; /* at least 1 */
};

/* The defaults are the report's own; a count of 0 means all. */
struct row_limits row_limits_of(const struct view_input *input, size_t default_count, double default_fraction);
/* The least weight that is `fraction` of the profile, and at least 1. */
uint64_t row_limits_weight(const struct profile *profile, double fraction);

/* pprof's. */
#define DEFAULT_NODE_FRACTION 0.005
