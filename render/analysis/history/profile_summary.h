/* What a history keeps of one profile. docs/reference/json.md describes the fields. */
#pragma once

#include <jansson.h>

#include "render/analysis/diff/comparison.h"

#define PROFILE_SUMMARY_FUNCTIONS 20

/* Amounts are means over the runs. */
struct profile_summary {
    const char *event, *unit;
    double amount, samples;
    double before, margin; /* the baseline's total, or 0; and half the interval of the change */
    bool paired;
    json_t *functions; /* an object: the own amounts of the largest, by name and the largest first */
};

json_t *profile_summary_of_comparison(const struct comparison *comparison);
/* `profile` is the sum of `runs`. */
json_t *profile_summary_of_runs(const struct profile *profile, size_t runs);
/* The result points into `object`. False if that is no summary. */
bool profile_summary_unpack(json_t *object, struct profile_summary *summary);
