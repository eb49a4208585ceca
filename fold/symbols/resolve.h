/* Names the frames that a reader left as a module and an offset. */
#pragma once

#include "fold/summary.h"
#include "fold/symbols/symbolizer.h"
#include "formats/base/input.h"

/* How the inlined frames that are looked up for text are spelled. */
struct inline_style {
    bool positions; /* NAME:FILE:LINE, as stackcollapse-perf.pl --context has it */
    bool marks;
};

bool resolve_is_needed(const struct profile *profile);
/* Replaces `*profile`, and counts its named frames. Returns whether any frame had no name before. */
bool resolve_frames(struct profile **profile, const struct input *input, const struct symbolizer_options *options,
                    struct inline_style style, struct advice *advice, const struct diagnostics *diagnostics);

/* What became of each frame of a profile whose frames were named. */
struct naming {
    enum {
        NAMING_NOT_CODE,
        NAMING_NAMED,
        NAMING_UNNAMED
    } outcome;
    struct binary *binary; /* of an unnamed frame, or NULL */
};

/* Adds to COUNT_FRAMES and COUNT_NAMED, and advises on the binary with most unnamed frames. `namings` is by frame id.
 */
void resolve_count_named(const struct profile *unresolved, const struct naming *namings, struct profile_facts *facts,
                         struct advice *advice);
