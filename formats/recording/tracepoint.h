/* The fields of a tracepoint's sample. Its format is the text of tracefs's `format` file, in which a field is
 *
 *     field:pid_t next_pid;	offset:56;	size:4;	signed:1;
 */
#pragma once

#include "formats/core/buffer.h"

enum field_kind {
    FIELD_UNSIGNED,
    FIELD_SIGNED,
    FIELD_POINTER,
    FIELD_TEXT,
    FIELD_TEXT_AT,    /* holds the text's offset in the sample, and its size */
    FIELD_TEXT_AFTER, /* the same, with the offset counted from the field's end */
    FIELD_OTHER,
};

struct tracepoint_field {
    enum field_kind kind;
    uint64_t offset, size;
};

/* The lines of fields that follow "ID: `id`" in a format file, or in perf's copy of many. Empty if there are none. */
struct span tracepoint_format_in(struct span files, uint64_t id);
bool tracepoint_find_field(struct span format, struct span name, struct tracepoint_field *field);
/* Appends the names of the tracepoint's own fields, with commas between. */
void tracepoint_list_fields(struct span format, struct buffer *out);

/* `raw` is the sample's PERF_SAMPLE_RAW. A field that lies outside it is 0, or empty. A sign is extended. */
uint64_t tracepoint_number(const struct tracepoint_field *field, struct span raw);
struct span tracepoint_text(const struct tracepoint_field *field, struct span raw);
