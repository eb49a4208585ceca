#include "formats/pprof/wire.h"

uint64_t wire_varint(struct cursor *cursor)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = cursor_u8(cursor);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (!(byte & 0x80))
            return value;
    }
    cursor->failed = true;
    return 0;
}

bool wire_next(struct cursor *cursor, struct wire_field *field)
{
    if (cursor_left(cursor) == 0)
        return false;
    uint64_t tag = wire_varint(cursor);
    *field = (struct wire_field){.number = tag >> 3, .type = (enum wire_type)(tag & 7), .bytes = SPAN("")};
    if (field->type == WIRE_VARINT)
        field->value = wire_varint(cursor);
    else if (field->type == WIRE_BYTES)
        field->bytes = cursor_bytes(cursor, wire_varint(cursor));
    else if (field->type == WIRE_FIXED64 || field->type == WIRE_FIXED32)
        field->value = cursor_unsigned(cursor, field->type == WIRE_FIXED64 ? 8 : 4);
    else
        cursor->failed = true;
    cursor->failed |= field->number == 0;
    return !cursor->failed;
}
