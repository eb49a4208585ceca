/* What an output shows: inputs that have been read, filtered, merged or compared, and judged. */
#pragma once

#include "render/diff/gate.h"
#include "render/filter.h"
#include "render/load.h"
#include "render/view.h"

/* How subjects are made. Several threads may share one. */
struct recipe {
    struct loader loader;
    const struct filter *filter;
    const struct gate *gate;
    const struct options *options; /* has the comparison's group, and the views' */
    const struct diagnostics *diagnostics;
    size_t comparisons; /* how many share the risk of a false alarm */
};

struct paths {
    const char *const *items;
    size_t count;
};

/* Starts zeroed. */
struct subject {
    struct profile *profile;       /* NULL on a diff */
    struct comparison *comparison; /* NULL unless there are two sides */
    struct verdict verdict;
    struct buffer sentence;
    bool was_filtered; /* the filters have seen all of the input, even if a later step failed */
};

/* Without files before, and unless the files after have two counts a line, those are merged into one profile. `name` is
 * put before notes on the whole, or is NULL. Call subject_deinit after a failure too. */
bool subject_init(struct subject *subject, const struct recipe *recipe, const struct paths sides[SIDES],
                  const char *name, struct error *error);
void subject_deinit(struct subject *subject);
struct view_input subject_view_input(const struct subject *subject, const struct recipe *recipe);
