/* What an output shows: inputs that have been read, filtered, merged or compared, and judged. */
#pragma once

#include "render/analysis/filter.h"
#include "render/analysis/gate/gate.h"
#include "render/analysis/load.h"

/* How analyses are made. Several threads may share one. */
struct analysis_settings {
    struct loader loader;
    const struct filter *filter;
    const struct gate *gate;
    const struct options *options; /* has the comparison's group, and the views' */
    const struct diagnostics *diagnostics;
    size_t comparisons; /* how many share the risk of a false alarm */
};

/* Starts zeroed. */
struct analysis {
    struct profile *profile;       /* NULL on a diff */
    struct comparison *comparison; /* NULL unless there are two sides */
    struct verdict verdict;
    struct buffer sentence;
    bool was_filtered; /* the filters have seen all of the input, even if a later step failed */
};

/* Without files before, and unless the files after have two counts a line, those are merged into one profile. `name` is
 * put before notes on the whole, or is NULL. Call analysis_deinit after a failure too. */
bool analysis_init(struct analysis *analysis, const struct analysis_settings *settings, const struct paths sides[SIDES],
                   const char *name, struct error *error);
/* Brings the sentence up to date after a change of the verdict. */
void analysis_put_in_words(struct analysis *analysis);
void analysis_deinit(struct analysis *analysis);
