/* A payload's numbers and texts, and its two wrappings, which formats/codecs/svg/unpack.c takes off. */
#pragma once

#include "formats/core/buffer.h"

static inline void packing_add_number(struct buffer *out, uint64_t value)
{
    char *next = buffer_reserve(out, 10);
    for (; value >= 0x80; value >>= 7)
        *next++ = (char)(value | 0x80);
    *next++ = (char)value;
    out->size = (size_t)(next - out->data);
}

static inline void packing_add_text(struct buffer *out, struct span text)
{
    packing_add_number(out, text.size);
    buffer_add(out, text);
}

/* Appends a zlib stream of `bytes`. `stored` is empty, or a part of them that is not worth the time to compress. */
void packing_add_deflated(struct buffer *out, struct span bytes, struct span stored);
void packing_add_base64(struct buffer *out, struct span bytes);
