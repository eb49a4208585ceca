/* The checked way to read binary input, little-endian. Reading past the end yields zeros and sets `failed`, which stays
 * set: read a whole structure, then check once. */
#pragma once

#include "formats/core/span.h"

struct cursor {
    struct span bytes;
    size_t offset;
    bool failed;
};

static inline struct cursor cursor_over(struct span bytes)
{
    return (struct cursor){.bytes = bytes};
}

static inline size_t cursor_left(const struct cursor *cursor)
{
    return cursor->bytes.size - cursor->offset;
}

/* Empty on failure. */
static inline struct span cursor_bytes(struct cursor *cursor, uint64_t size)
{
    if (size > cursor_left(cursor) || cursor->failed) {
        cursor->failed = true;
        cursor->offset = cursor->bytes.size;
        return SPAN("");
    }
    if (size == 0)
        return SPAN("");
    cursor->offset += size;
    return (struct span){cursor->bytes.data + cursor->offset - size, size};
}

static inline struct span cursor_array(struct cursor *cursor, uint64_t count, size_t size)
{
    uint64_t total;
    return cursor_bytes(cursor, __builtin_mul_overflow(count, size, &total) ? UINT64_MAX : total);
}

static inline void cursor_seek(struct cursor *cursor, uint64_t offset)
{
    cursor->offset = 0;
    cursor_bytes(cursor, offset);
}

/* `size` is at most 8. */
static inline uint64_t cursor_unsigned(struct cursor *cursor, size_t size)
{
    uint64_t value = 0;
    struct span bytes = cursor_bytes(cursor, size);
    if (bytes.size)
        memcpy(&value, bytes.data, size);
    return value;
}

static inline uint8_t cursor_u8(struct cursor *cursor)
{
    return (uint8_t)cursor_unsigned(cursor, 1);
}

static inline uint16_t cursor_u16(struct cursor *cursor)
{
    return (uint16_t)cursor_unsigned(cursor, 2);
}

static inline uint32_t cursor_u32(struct cursor *cursor)
{
    return (uint32_t)cursor_unsigned(cursor, 4);
}

static inline uint64_t cursor_u64(struct cursor *cursor)
{
    return cursor_unsigned(cursor, 8);
}

/* Seven bits a byte, the lowest first, as in protobuf and LEB128. More than ten bytes fail the cursor. */
static inline uint64_t cursor_varint(struct cursor *cursor)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = cursor_u8(cursor);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    cursor->failed = true;
    return 0;
}

/* A varint, and that many bytes. */
static inline struct span cursor_counted_bytes(struct cursor *cursor)
{
    return cursor_bytes(cursor, cursor_varint(cursor));
}

/* A field of `size` bytes, up to its first NUL. */
static inline struct span cursor_text(struct cursor *cursor, uint64_t size)
{
    struct span field = cursor_bytes(cursor, size);
    return span_head(field, strnlen(field.data, field.size));
}
