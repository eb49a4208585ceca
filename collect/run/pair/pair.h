/* collect --against: records a baseline and a program in rounds, so that both meet the same machine.
 *
 *     trial      baseline ======   program ======     alone and not kept: fills the caches, shows that each works by
 *                                                     itself, and tells how many CPUs they can keep busy
 *     round 1    baseline = = = = = =                 on the same CPUs, which the kernel gives to each in turn for
 *                program   = = = = = = =              some milliseconds; whatever slows the machine slows both
 *     round 2    program  = = = = = = =               the other starts first
 *                baseline  = = = = = =
 *
 * The side that ends last runs its rest alone. That rest is only as long as the difference between the two, so a change
 * of the machine's speed during it alters the difference by a part of itself, and cannot make one where there is none.
 */
#pragma once

#include "formats/core/diagnostics.h"
#include "formats/core/options.h"

extern const struct option_group pair_options;

/* Whether any of `pair_options` was given. */
bool pair_is_asked(const struct options *options);
/* Returns collect's exit status, and reports errors itself. */
int pair_run(const struct options *options, const struct diagnostics *diagnostics);
