#include "render/views/picture/packing.h"

#include <zlib.h>

static void feed(z_stream *stream, struct span bytes, int level, int flush)
{
    /* With room for all the output, neither call can fail. */
    deflateParams(stream, level, Z_DEFAULT_STRATEGY);
    stream->next_in = (Bytef *)bytes.data;
    stream->avail_in = (uInt)bytes.size;
    deflate(stream, flush);
}

void packing_add_deflated(struct buffer *out, struct span bytes, struct span stored)
{
    size_t room = bytes.size + bytes.size / 4 + 1024;
    z_stream stream = {.next_out = (Bytef *)buffer_reserve(out, room), .avail_out = (uInt)room};
    if (deflateInit(&stream, Z_BEST_SPEED) != Z_OK)
        memory_exhausted();
    if (stored.size) {
        feed(&stream, span_between(bytes.data, stored.data), Z_BEST_SPEED, Z_BLOCK);
        feed(&stream, stored, Z_NO_COMPRESSION, Z_BLOCK);
        bytes = span_between(span_end(stored), span_end(bytes));
    }
    feed(&stream, bytes, Z_BEST_SPEED, Z_FINISH);
    out->size += stream.total_out;
    deflateEnd(&stream);
}

void packing_add_base64(struct buffer *out, struct span bytes)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const uint8_t *data = (const uint8_t *)bytes.data;
    char *next = buffer_reserve(out, bytes.size / 3 * 4 + 4);
    for (size_t at = 0; at < bytes.size; at += 3, next += 4) {
        size_t left = bytes.size - at;
        uint32_t bits = (uint32_t)data[at] << 16 | (left > 1 ? data[at + 1] << 8 : 0) | (left > 2 ? data[at + 2] : 0);
        next[0] = digits[bits >> 18];
        next[1] = digits[bits >> 12 & 63];
        next[2] = (char)(left > 1 ? digits[bits >> 6 & 63] : '=');
        next[3] = (char)(left > 2 ? digits[bits & 63] : '=');
    }
    out->size = (size_t)(next - out->data);
}
