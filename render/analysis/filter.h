/* --focus, --ignore, --hide, --prune and --collapse-recursion, which all outputs share. */
#pragma once

#include "formats/core/diagnostics.h"
#include "formats/core/options.h"
#include "formats/model/profile.h"

enum filter_kind {
    FILTER_FOCUS,
    FILTER_IGNORE,
    FILTER_HIDE,
    FILTER_PRUNE,
    FILTER_KINDS,
};

struct filter_options {
    struct option_texts patterns[FILTER_KINDS];
    bool collapse_recursion;
};

extern const struct option_group filter_group;

struct filter;

struct filter *filter_create(const struct filter_options *options, struct error *error);
void filter_destroy(struct filter *filter);

/* A new profile, or NULL where no filter was asked for. Its counts of samples are those of the part that was kept. Safe
 * from several threads. */
struct profile *filter_apply(const struct filter *filter, const struct profile *profile);
/* False if a pattern took too long to match, so that what filter_apply gave is wrong. */
bool filter_check(const struct filter *filter, struct error *error);
/* Warns of each pattern that has matched in no profile. */
void filter_warn_of_unused(const struct filter *filter, const struct diagnostics *diagnostics);
