/* How many samples stand behind a profile's weights, and what that lets one say of a share. */
#pragma once

#include "formats/core/diagnostics.h"
#include "formats/model/profile.h"

struct sampling {
    double samples;
    double amount; /* of one sample, in the profile's unit; 0 for an empty profile */
    bool inferred; /* from the weights' common divisor, for want of a header */
    bool implausible;
};

struct sampling sampling_of(const struct profile *profile);
/* The same for runs that were recorded alike: one with too few stacks to show its divisor shares the others'. */
void sampling_of_runs(struct profile *const *runs, size_t count, struct sampling *results);
/* `name` says which input, or is NULL. */
void sampling_warn_if_implausible(struct sampling sampling, const char *name, const struct diagnostics *diagnostics);
/* Half the width of the 95% interval of a share. Both are fractions of 1. */
double sampling_error(struct sampling sampling, double share);
