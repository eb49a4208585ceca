/* --report: pages, pictures and CI summaries for many profiles at once. */
#pragma once

#include "render/analysis/analysis.h"

/* `sides` are the files and folders of the command line. All that can be made is made before a bad input or a failed
 * gate is returned as the error. */
bool batch_run(const struct analysis_settings *settings, const char *folder, const struct paths sides[SIDES],
               struct error *error);
