/* The header line of folded text: "# flamepipe {...}". */
#pragma once

#include "formats/core/buffer.h"
#include "formats/model/profile.h"

#define FOLDED_HEADER_PREFIX "# flamepipe {"

/* Appends the line, without a line end: the facts, and the paths and build-ids of the profile's modules. */
void folded_header_add(struct buffer *out, const struct profile *profile);
/* Merges one header line into the profile's facts and modules. Fails on a damaged line, a later version, or another
 * event or unit. */
bool folded_header_parse(struct profile *profile, struct span line, struct error *error);
