/* Splits a protobuf message into its fields without decoding them. protobuf-c decodes a message only whole, into many
 * times its size, so the outermost one is split here and handed over an entry at a time. */
#pragma once

#include "formats/core/cursor.h"

enum wire_type {
    WIRE_VARINT = 0,
    WIRE_FIXED64 = 1,
    WIRE_BYTES = 2,
    WIRE_FIXED32 = 5,
};

/* The fields of Profile in pprof.proto. */
enum profile_field {
    FIELD_SAMPLE_TYPE = 1,
    FIELD_SAMPLE = 2,
    FIELD_MAPPING = 3,
    FIELD_LOCATION = 4,
    FIELD_FUNCTION = 5,
    FIELD_STRING = 6,
    FIELD_DURATION = 10,
    FIELD_PERIOD_TYPE = 11,
    FIELD_PERIOD = 12,
    FIELD_COMMENT = 13,
    FIELD_DEFAULT_SAMPLE_TYPE = 14,
};

struct wire_field {
    uint64_t number;
    enum wire_type type;
    uint64_t value;    /* of a number */
    struct span bytes; /* of WIRE_BYTES */
};

/* False at the end, and on a field that is malformed or cut, which also fails the cursor. */
bool wire_next(struct cursor *cursor, struct wire_field *field);
