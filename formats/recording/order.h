/* Puts a recording's records in time order; order.c says how. Records of equal time keep the order in which they came.
 */
#pragma once

#include "formats/recording/reader.h"

struct queued_record {
    uint64_t time, sequence;
    struct record *record;
    size_t size;
};

/* Starts zeroed, but for `deliver` and `context`. */
struct record_queue {
    bool (*deliver)(void *context, const struct record *record, struct error *error);
    void *context;
    ARRAY(struct queued_record) waiting;
    uint64_t sequence, latest, latest_before_round;
    size_t bytes;
};

void record_queue_deinit(struct record_queue *queue);
/* Copies what the record points at, unless that is `lasting`. */
bool record_queue_add(struct record_queue *queue, const struct record *record, bool lasting, struct error *error);
bool record_queue_end_round(struct record_queue *queue, struct error *error);
bool record_queue_drain(struct record_queue *queue, struct error *error);
/* With all that its spans point to, in one block to be freed. */
struct record *record_copy(const struct record *record);
