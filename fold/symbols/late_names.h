/* Names for folded text that was made without them. Its header lists the build-id of each file that has frames such as
 * "[prog+0x1130]". Such a frame gets its function's name, and one that has its own offset, from --instructions, gets
 * its inlined frames and lines too. */
#pragma once

#include "fold/symbols/advice.h"
#include "fold/symbols/symbolizer.h"

/* Replaces `*profile`. Warns if that adds nothing, and says whether it did. */
bool late_names_add(struct profile **profile, const char *input_name, const struct symbolizer_options *options,
                    struct advice *advice, const struct diagnostics *diagnostics);
