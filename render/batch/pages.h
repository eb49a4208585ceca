/* The page, the picture and the thumbnail of each profile in a report's folder. */
#pragma once

#include "render/batch/benchmarks.h"

/* Turns an analysis that is the sum of several runs into their mean, which is what the summaries state. */
bool pages_write(const char *folder, const struct benchmark *benchmark, struct analysis *analysis,
                 const struct analysis_settings *settings, struct error *error);
/* Removes those that the folder's summary.json lists and that this report has not made. Touches no other file. */
bool pages_remove_stale(const char *folder, const struct benchmarks *benchmarks, struct error *error);
