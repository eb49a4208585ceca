/* fold's job from end to end. Each input is read, named and reduced by itself and only then merged, which is what makes
 * folding associative. */
#pragma once

#include "fold/flags.h"
#include "formats/core/output.h"

/* `paths` ends with NULL; none means standard input. */
bool gather_and_write(const struct fold_flags *flags, char **paths, struct output *output, struct error *error);
