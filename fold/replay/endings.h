/* How the stacks of a recording ended, and what would make more of them whole. Starts zeroed. */
#pragma once

#include "fold/unwind/unwinder.h"
#include "formats/recording/reader.h"

struct endings {
    uint64_t samples[STACK_ENDINGS];
    struct binary *last_binaries[STACK_ENDINGS]; /* where a stack last ended that way */
};

/* Writes the fix for the commonest way of falling short, if there is one. `event` may be NULL. */
void endings_advise(const struct endings *endings, const struct recording *recording,
                    const struct recorded_event *event, char *advice, size_t size);
