/* Earlier releases sampled cycles by default where there was a counter. They took a steady number of samples for each
 * second of CPU time, so the count of samples tells the time, and such a profile still compares with one in time. */
#pragma once

#include "render/analysis/diff/run_checks.h"

/* Where some runs are in CPU time, converts those that collect recorded in cycles, and says so. */
void cycles_as_time(const struct named_run *runs, size_t count, const struct diagnostics *diagnostics);
