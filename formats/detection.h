/* Tells an input's format from its first bytes, on evidence: what only might be a profile is read with a warning, and
 * what merely quotes a few lines of one is refused. */
#pragma once

#include "formats/reading/codec.h"

struct detection {
    const struct format *format; /* NULL where none fits */
    enum probe_answer evidence;
};

/* Consumes nothing. The error names the input's format where that is known but not read, and else lists those that
 * are. */
struct detection detection_run(struct input *input, struct error *error);
/* Call it once the input has been read as the detected format. Fails if the reader skipped most of it, and warns if the
 * format was only assumed. */
bool detection_confirm(struct detection detection, const struct input *input, const struct skipped_lines *skipped,
                       const struct diagnostics *diagnostics, struct error *error);
