/* Writes folded text: the header if the facts ask for one, then the stacks in bytewise order, or in time order, then
 * the timeline. A batch of a live stream ends with an empty line. */
#pragma once

#include "formats/reading/codec.h"

bool folded_write(const struct profile *profile, FILE *stream, const struct diagnostics *diagnostics,
                  struct error *error);
