/* Turns a perf recording into named stacks, by replaying its forks, execs and mappings around its samples. Each
 * sample goes one way:
 *
 *     records, in time order -> selection -> unwinding -> runtimes -> the sink's sums -> names -> the profile
 *
 * Between unwinding and the sink a stack is a list of frames, each with its stack pointer, and that is where frames
 * that the unwinder cannot see are spliced in. Names come last, once for each address: see tally.h. */
#pragma once

#include "fold/symbols/advice.h"
#include "fold/symbols/symbolizer.h"
#include "formats/reading/importer.h"

struct replay_options {
    const struct symbolizer_options *symbols;
    struct symbolizer *symbolizer; /* made with `symbols`; the runs of a paired recording share one */
    struct advice *advice;
    const char *weight_field, *frame_field; /* of a tracepoint; or NULL */
    bool is_native;                         /* --native: no runtime's frames are spliced in */
    bool is_run_of_pair;                    /* more may follow it in the input, and it may be empty */
    /* With a length in nanoseconds, each span of the recording goes to `on_window`, which destroys it, and the profile
     * that is read gets only the facts. */
    uint64_t window_length;
    bool (*on_window)(void *context, struct profile *profile, struct error *error);
    void *window_context;
};

/* Reads the importer's input, and feeds its sink. */
bool replay_recording(struct importer *importer, const struct replay_options *options);
