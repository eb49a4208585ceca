/* A diff as folded text, "main;parse BEFORE AFTER", as difffolded.pl writes it. Ours may start with each side's header,
 * as "# flamepipe-before {...}" and "# flamepipe-after {...}", or with the rounds of a paired recording: see rounds.h.
 */
#pragma once

#include "formats/core/input.h"
#include "formats/model/profile.h"
#include "formats/model/runs.h"

/* Whether the lines at hand have two counts. Consumes nothing, and waits for no more than it needs. */
bool two_counts_may_follow(struct input *input);
/* Whether every stack of a whole text has two counts. */
bool two_counts_fit_all(struct span text);
/* Fills zeroed `runs`, on failure too: one a side, or one a side for each round. A side may have no weight. */
bool two_counts_read(struct input *input, struct runs *runs, const struct diagnostics *diagnostics,
                     struct error *error);

struct two_counts_side {
    const struct profile_facts *facts;
    const uint64_t *weights; /* by stack, in the profile's scale */
};

void two_counts_write(const struct profile *profile, const struct two_counts_side sides[SIDES], FILE *stream);
/* The sums by function, and every round in full. The runs are paired, at most ROUNDS_MOST a side, and have whole
 * weights. */
void two_counts_write_runs(const struct runs *runs, FILE *stream);
