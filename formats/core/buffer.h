/* Growing bytes. Starts zeroed. Appending may move `data`; set `size` to shorten. */
#pragma once

#include "formats/core/memory.h"
#include "formats/core/span.h"

struct buffer {
    char *data;
    size_t size, capacity;
};

void buffer_deinit(struct buffer *buffer);

/* Room for `extra` more bytes and a NUL. Returns where they go; the caller adds to `size`. */
static inline char *buffer_reserve(struct buffer *buffer, size_t extra)
{
    buffer->data = memory_grow(buffer->data, &buffer->capacity, buffer->size + extra + 1, 1);
    return buffer->data + buffer->size;
}

static inline void buffer_append(struct buffer *buffer, const void *data, size_t size)
{
    if (size)
        memcpy(buffer_reserve(buffer, size), data, size);
    buffer->size += size;
}

static inline void buffer_add(struct buffer *buffer, struct span span)
{
    buffer_append(buffer, span.data, span.size);
}

static inline void buffer_add_byte(struct buffer *buffer, char byte)
{
    *buffer_reserve(buffer, 1) = byte;
    buffer->size++;
}

void buffer_add_decimal(struct buffer *buffer, uint64_t value);
/* Two lower-case digits for each byte. */
void buffer_add_hex_bytes(struct buffer *buffer, struct span bytes);
void buffer_format(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);

static inline struct span buffer_span(const struct buffer *buffer)
{
    return (struct span){buffer->data ? buffer->data : "", buffer->size};
}

/* The contents with a NUL after them, valid until the next change. */
static inline char *buffer_text(struct buffer *buffer)
{
    *buffer_reserve(buffer, 0) = '\0';
    return buffer->data;
}
