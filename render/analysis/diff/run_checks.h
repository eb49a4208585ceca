/* Whether runs can be compared at all. */
#pragma once

#include "formats/core/diagnostics.h"
#include "formats/model/runs.h"

struct named_run {
    struct profile *profile;
    const char *name; /* of its file */
};

/* `runs` are those before, then those after. With `gated`, an exit status depends on the comparison, so more is
 * refused. */
bool run_checks_pass(const struct named_run *runs, const size_t counts[SIDES], bool gated,
                     const struct diagnostics *diagnostics, struct error *error);
/* Says whether it warned. */
bool run_checks_warn_of_headers(const struct named_run *first, const struct named_run *other,
                                const struct diagnostics *diagnostics);
/* Whether these are two snapshots of the heap from one recording. */
bool run_checks_are_snapshots(const struct profile_facts *before, const struct profile_facts *after);
