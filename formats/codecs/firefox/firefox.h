/* The JSON of the Firefox Profiler, which samply writes too. */
#pragma once

#include "formats/reading/codec.h"

#define FIREFOX_TIME_DECIMALS 6 /* its times are milliseconds */

bool firefox_read(struct importer *importer);
bool firefox_write(const struct profile *profile, FILE *stream, const struct diagnostics *diagnostics,
                   struct error *error);
