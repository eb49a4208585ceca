/* Turns a perf recording into named stacks, by replaying its forks, execs and mappings around its samples. */
#pragma once

#include "fold/summary.h"
#include "fold/symbols/symbolizer.h"
#include "formats/format.h"

struct replay_options {
    const struct read_options *read;
    const struct symbolizer_options *symbols;
    struct advice *advice;
    /* With a length in nanoseconds, each span of the recording goes to `on_window`, which destroys it, and the profile
     * that is read gets only the facts. */
    uint64_t window_length;
    bool (*on_window)(void *context, struct profile *profile, struct error *error);
    void *window_context;
};

/* For read_options.replay, with a `struct replay_options` as its context. */
bool replay_recording(void *options, struct input *input, struct profile *profile, struct error *error);
