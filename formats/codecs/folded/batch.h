/* Takes a chunk of folded text apart, on any thread, without touching the profile. */
#pragma once

#include "formats/core/text/chunks.h"
#include "formats/core/text/scan.h"
#include "formats/core/text/skipped.h"
#include "formats/core/text/text_cache.h"
#include "formats/model/paths.h"

/* A line that must be dealt with in its place among the stacks: a header, a part of the timeline, or a count that
 * cannot be used. */
struct special_line {
    struct span text;
    size_t paths_before;
    uint64_t number;
};

/* Its spans point into the chunk. Starts zeroed. */
struct folded_batch {
    bool renumbers;                /* the worker has forgotten its frames, and counts from 0 again */
    ARRAY(struct span) new_frames; /* the next numbers of its worker */
    ARRAY(uint32_t) frames;        /* by those numbers */
    struct path_list paths;
    ARRAY(struct special_line) specials;
    struct skipped_lines skipped;
    uint64_t lines;
    bool is_too_deep; /* a line passes LIMIT_STACK_DEPTH, and the batch is empty */
};

/* One for each worker. Starts zeroed. */
struct folded_splitter {
    struct text_cache numbers;
    position_list line_ends, frame_ends;
    ARRAY(struct text_place) places;
};

void folded_batch_deinit(struct folded_batch *batch);
void folded_splitter_deinit(struct folded_splitter *splitter);
/* Replaces the contents of `batch`. CHUNK_OVERREAD bytes follow `text`. The splitter keeps about `budget` bytes. */
void folded_split(struct folded_splitter *splitter, struct span text, size_t budget, struct folded_batch *batch);
