/* The note that flamepipe leaves in its exports, where the format has room for a comment: folded text's header line,
 * without modules. It tells a reader that the file is ours, and the facts that the format has no field for. */
#pragma once

#include "formats/core/buffer.h"
#include "formats/core/diagnostics.h"
#include "formats/model/profile.h"

/* Appends one line of printable text, without its end. */
void note_add(struct buffer *out, const struct profile_facts *facts);
/* False, leaving `facts` alone, if `text` is no note that this version can read. */
bool note_parse(struct span text, struct profile_facts *facts);
/* Says how to get source positions if the profile has none. `use` is what they would give: "pprof -list". */
void note_missing_positions(const struct profile *profile, const char *use, const struct diagnostics *diagnostics);
