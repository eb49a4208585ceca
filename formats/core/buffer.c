#include "formats/core/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void buffer_deinit(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}

void buffer_add_decimal(struct buffer *buffer, uint64_t value)
{
    char digits[20];
    size_t at = sizeof digits;
    do
        digits[--at] = (char)('0' + value % 10);
    while (value /= 10);
    buffer_append(buffer, digits + at, sizeof digits - at);
}

void buffer_add_hex_bytes(struct buffer *buffer, struct span bytes)
{
    for (size_t i = 0; i < bytes.size; i++) {
        buffer_add_byte(buffer, "0123456789abcdef"[(uint8_t)bytes.data[i] >> 4]);
        buffer_add_byte(buffer, "0123456789abcdef"[bytes.data[i] & 15]);
    }
}

void buffer_format(struct buffer *buffer, const char *format, ...)
{
    for (size_t room = 128;;) {
        char *end = buffer_reserve(buffer, room);
        va_list arguments;
        va_start(arguments, format);
        int size = vsnprintf(end, room + 1, format, arguments);
        va_end(arguments);
        if (size < 0)
            memory_exhausted();
        if ((size_t)size <= room) {
            buffer->size += (size_t)size;
            return;
        }
        room = (size_t)size;
    }
}
