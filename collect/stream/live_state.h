/* What the earlier part of a stream has established: the live threads with their names, their mappings, the labels and
 * the snapshot. It lets a file that starts in mid-run stand by itself. Memory follows what is alive, not the run's
 * length. */
#pragma once

#include "formats/core/buffer.h"

struct live_state;

struct live_state *live_state_create(void);
void live_state_destroy(struct live_state *live);
/* Takes in one round of records, which ended at `time`. */
void live_state_add_round(struct live_state *live, struct span records, uint64_t time);
/* Appends records that bring a reader to the same state. */
void live_state_write(const struct live_state *live, struct buffer *out);
