/* --pack: copies a recording, and adds the files that fold finds for it. */
#pragma once

#include "fold/symbols/symbolizer.h"
#include "formats/core/output.h"

/* `path` is "-" for standard input. */
bool pack_recording(const char *path, const struct symbolizer_options *symbols, struct output *output,
                    const struct diagnostics *diagnostics, struct error *error);
