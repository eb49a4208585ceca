/* Keeps the stream's picture of one process's mappings up to date where no kernel event tells of a change. */
#pragma once

#include "collect/engines/threads/task.h"
#include "formats/core/map.h"

struct code_range {
    uint64_t start, end;
};

/* Starts zeroed. */
struct address_space {
    uint64_t generation; /* 0 until the stream knows the process; grows with each exec */
    uint64_t image, mapped_bytes;
    struct map written; /* hashes of the mappings at the last reading */
    ARRAY(struct code_range) code;
    uint64_t read_time, read_cost;
    bool resized, faulted; /* since then */
};

void address_space_deinit(struct address_space *space);

/* Makes sure that the stream can place `pc`, and writes an exec and the new mappings at `time` where it cannot. `stat`
 * is the thread's, from the moment of the sample. False if the process has gone or replaced itself since. */
bool address_space_cover(struct address_space *space, struct task *task, const struct task_stat *stat, uint64_t pc,
                         uint64_t time, struct buffer *out);
/* Looks for changes that `pc` did not give away, such as a new library among the callers, or one in another's place.
 * It limits itself to a few percent of the time, and is best called once the thread runs again. `faulted` says whether
 * the thread has had page faults since its last sample. */
void address_space_refresh(struct address_space *space, struct task *task, const struct task_stat *stat, bool faulted,
                           uint64_t time, struct buffer *out);
