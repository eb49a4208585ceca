/* One run of collect from start to end: picks an engine, launches the program, serves the signals and timers that all
 * engines share, and finishes the stream. */
#pragma once

#include "formats/core/diagnostics.h"
#include "formats/core/options.h"

extern const struct option_group driver_options;

/* Returns collect's exit status. It reports errors itself, as they happen, since the program may run on long after. */
int driver_run(const struct options *options, const struct diagnostics *diagnostics);
