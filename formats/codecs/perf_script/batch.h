/* What a worker makes of one chunk of perf script's text. Its spans point into the chunk. Starts zeroed.
 *
 * Workers do not touch the profile. Each numbers the frames it meets by itself, and a batch brings along those that are
 * new to its worker. */
#pragma once

#include "formats/core/buffer.h"
#include "formats/core/text/skipped.h"
#include "formats/model/sample.h"

struct frame_draft {
    size_t name_end; /* in `names`, where the one before ends */
    struct span module, file;
    struct frame frame; /* without its strings */
};

struct batch_sample {
    uint32_t start, count; /* in `frames`, from the root */
    uint64_t period, time;
    struct span event;
    struct sample_thread thread;
    unsigned fields;
};

struct script_batch {
    bool renumbers; /* the worker has forgotten its frames, and counts from 0 again */
    ARRAY(struct frame_draft) drafts;
    struct buffer names;
    ARRAY(uint32_t) frames;
    ARRAY(struct batch_sample) samples;
    struct skipped_lines skipped;
    uint64_t lines, lost;
    bool was_cut; /* the input ended inside a sample, which is left out */
};
