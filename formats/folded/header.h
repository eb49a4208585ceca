/* The header line of folded text: "# flamepipe {...}". */
#pragma once

#include "formats/base/buffer.h"
#include "formats/model/profile.h"

#define FOLDED_HEADER_PREFIX "# flamepipe {"

/* Appends the line, without a line end: the facts, and the paths and build-ids of the profile's modules. */
void folded_header_add(struct buffer *out, const struct profile *profile);
/* Merges one header line into the profile's facts and modules. Fails on a damaged line, a later version, or another
 * event or unit. */
bool folded_header_parse(struct profile *profile, struct span line, struct error *error);
/* Once all is read: gives frames that name a module by its last part the module that a header lists for it, where only
 * one fits. format_read calls this. */
void folded_header_link_modules(struct profile **profile);
/* For a profile that gets no header: keeps of each module only what frames spell, as writing and reading it would. */
void folded_header_forget_modules(struct profile **profile);
