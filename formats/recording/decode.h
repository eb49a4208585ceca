/* From the bytes of one kernel record to a `struct record`. */
#pragma once

#include "formats/recording/reader.h"

enum decode_result {
    DECODE_DONE,
    DECODE_OF_NO_USE,
    DECODE_DAMAGED,
};

/* `bytes` is the whole record, with its header; the result points into it. A record without a time gets 0. */
enum decode_result decode_record(const struct recording *recording, struct span bytes, struct record *record);
/* Calls the handler once for each counter that a sample read and that has moved, as a sample of that counter's event.
 */
bool decode_counters(struct recording *recording, const struct record *sample, const struct record_handler *handler,
                     struct error *error);
