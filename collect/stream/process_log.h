/* Adds to the stream what its records do not say of a process: its arguments, its parent, and how it ended. They are
 * read at the end of the round in which it appears, so a process that is gone by then has only its name. Starts
 * zeroed. */
#pragma once

#include "formats/core/buffer.h"
#include "formats/core/map.h"

struct process_log {
    struct map by_pid; /* of those that are followed */
    uint64_t rounds;
};

void process_log_deinit(struct process_log *log);
/* Takes in the records of a round, and appends facts to them. */
void process_log_add_round(struct process_log *log, struct buffer *round, bool is_last);
/* Adds to an open fact the key `ended` for a status from wait, such as "exit 0" or "signal 11". */
void process_log_add_ending(struct buffer *out, int status);
