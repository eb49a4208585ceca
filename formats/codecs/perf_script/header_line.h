/* The line that opens a sample in perf script's text. Any of its fields may be missing:
 *
 *     COMM PID/TID [CPU] MISC DATE TIME: PERIOD EVENT: PAYLOAD
 */
#pragma once

#include "formats/core/span.h"

enum header_field {
    FIELD_COMM = 1 << 0,
    FIELD_IDS = 1 << 1,
    FIELD_TIME = 1 << 2,
    FIELD_EVENT = 1 << 3,
    FIELD_PERIOD = 1 << 4,
    FIELD_CPU = 1 << 5,
    FIELD_SIDE_BAND = 1 << 6,   /* a PERF_RECORD_ line, which `payload` holds */
    FIELD_HUGE_PERIOD = 1 << 7, /* one beyond 64 bits */
    /* Those that all samples of one output share, whatever their event. */
    FIELDS_OF_SHAPE = FIELD_COMM | FIELD_IDS | FIELD_TIME | FIELD_EVENT,
};

struct header_line {
    unsigned fields;
    struct span comm, pid, tid, event, payload; /* a lone id is taken for the thread's */
    uint64_t time, period;                      /* nanoseconds; the event's unit */
    bool has_narrow_id;                         /* one that perf would have padded */
};

/* What the other samples of the text suggest, for lines that can be read in two ways. */
struct header_hints {
    unsigned shape;  /* the FIELDS_OF_SHAPE of most samples; 0 if not known */
    bool narrow_ids; /* "pool 2  1.5:" has a thread id */
};

/* The reading that explains most of the line; any text has one. */
void header_line_parse(struct span line, struct header_hints hints, struct header_line *header);

/* Whether the line has fields that other text would not have by chance. */
static inline bool header_line_is_certain(const struct header_line *header)
{
    unsigned needed = FIELD_IDS | FIELD_TIME | FIELD_EVENT;
    return (header->fields & needed) == needed || (header->fields & FIELD_SIDE_BAND);
}
