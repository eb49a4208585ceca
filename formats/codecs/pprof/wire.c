#include "formats/codecs/pprof/wire.h"

bool wire_next(struct cursor *cursor, struct wire_field *field)
{
    if (cursor_left(cursor) == 0)
        return false;
    uint64_t tag = cursor_varint(cursor);
    *field = (struct wire_field){.number = tag >> 3, .type = (enum wire_type)(tag & 7), .bytes = SPAN("")};
    if (field->type == WIRE_VARINT)
        field->value = cursor_varint(cursor);
    else if (field->type == WIRE_BYTES)
        field->bytes = cursor_counted_bytes(cursor);
    else if (field->type == WIRE_FIXED64 || field->type == WIRE_FIXED32)
        field->value = cursor_unsigned(cursor, field->type == WIRE_FIXED64 ? 8 : 4);
    else
        cursor->failed = true;
    cursor->failed |= field->number == 0;
    return !cursor->failed;
}
