/* What the earlier part of a stream has established: the live threads with their names, their mappings, the labels and
 * the snapshot. It lets a file that starts in mid-run stand by itself. Memory follows what is alive, not the run's
 * length. */
#pragma once

#include "formats/core/buffer.h"

struct history;

struct history *history_create(void);
void history_destroy(struct history *history);
/* Takes in one round of records, which ended at `time`. */
void history_add_round(struct history *history, struct span records, uint64_t time);
/* Appends records that bring a reader to the same state. */
void history_write(const struct history *history, struct buffer *out);
