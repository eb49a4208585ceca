/* Names the frames that a reader left as a module and an offset. */
#pragma once

#include "fold/symbols/advice.h"
#include "fold/symbols/symbolizer.h"
#include "formats/core/input.h"

/* How the inlined frames that are looked up for text are spelled. */
struct inline_style {
    bool positions; /* NAME:FILE:LINE, as stackcollapse-perf.pl --context has it */
    bool marks;
};

bool resolve_is_needed(const struct profile *profile);
/* Replaces `*profile`, and counts its named frames. Returns whether any frame had no name before. */
bool resolve_frames(struct profile **profile, const struct input *input, const struct symbolizer_options *options,
                    struct inline_style style, struct advice *advice, const struct diagnostics *diagnostics);
