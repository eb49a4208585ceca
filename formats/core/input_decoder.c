#include "formats/core/input_decoder.h"

#include <errno.h>
#include <iconv.h>
#include <stdlib.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

enum wrapping {
    WRAPPING_NONE,
    WRAPPING_GZIP,
    WRAPPING_ZSTD,
    WRAPPING_UTF16,
    WRAPPING_CR,
};

struct decoder {
    enum wrapping wrapping;
    bool at_boundary, after_cr;
    z_stream gzip;
    ZSTD_DStream *zstd;
    iconv_t utf16;
};

#define NO_ICONV ((iconv_t)-1)

static enum wrapping wrapping_of(struct span prefix)
{
    if (span_starts_with(prefix, SPAN("\x1f\x8b\x08")))
        return WRAPPING_GZIP;
    /* pzstd starts with a skippable frame. */
    if (span_starts_with(prefix, SPAN("\x28\xb5\x2f\xfd")) || span_starts_with(prefix, SPAN("\x50\x2a\x4d\x18")))
        return WRAPPING_ZSTD;
    if (span_starts_with(prefix, SPAN("\xff\xfe")) || span_starts_with(prefix, SPAN("\xfe\xff")))
        return WRAPPING_UTF16;
    return WRAPPING_NONE;
}

struct decoder *decoder_create(struct span prefix)
{
    enum wrapping wrapping = wrapping_of(prefix);
    if (wrapping == WRAPPING_NONE)
        return NULL;
    struct decoder *decoder = memory_alloc(1, sizeof *decoder);
    decoder->wrapping = wrapping;
    if (wrapping == WRAPPING_GZIP && inflateInit2(&decoder->gzip, 16 + MAX_WBITS) != Z_OK)
        memory_exhausted();
    if (wrapping == WRAPPING_ZSTD)
        decoder->zstd = ZSTD_createDStream();
    if (wrapping == WRAPPING_ZSTD && !decoder->zstd)
        memory_exhausted();
    if (wrapping == WRAPPING_UTF16)
        decoder->utf16 = iconv_open("UTF-8", "UTF-16");
    return decoder;
}

struct decoder *decoder_create_for_cr(void)
{
    struct decoder *decoder = memory_alloc(1, sizeof *decoder);
    *decoder = (struct decoder){.wrapping = WRAPPING_CR, .at_boundary = true};
    return decoder;
}

void decoder_destroy(struct decoder *decoder)
{
    if (!decoder)
        return;
    if (decoder->wrapping == WRAPPING_GZIP)
        inflateEnd(&decoder->gzip);
    if (decoder->wrapping == WRAPPING_UTF16 && decoder->utf16 != NO_ICONV)
        iconv_close(decoder->utf16);
    ZSTD_freeDStream(decoder->zstd);
    free(decoder);
}

static bool step_gzip(struct decoder *decoder, struct span *in, struct buffer *out, size_t room, struct error *error)
{
    z_stream *stream = &decoder->gzip;
    if (decoder->at_boundary) {
        /* Another member may follow, or the zeros that tar and tapes pad with. */
        while (span_take(in, SPAN("\0")))
            continue;
        if (in->size == 0)
            return true;
        inflateReset(stream);
    }
    struct span offered = span_head(*in, 1U << 30);
    stream->next_in = (const Bytef *)offered.data;
    stream->avail_in = (uInt)offered.size;
    stream->next_out = (Bytef *)buffer_reserve(out, room);
    stream->avail_out = (uInt)room;
    int result = inflate(stream, Z_NO_FLUSH);
    *in = span_after(*in, offered.size - stream->avail_in);
    out->size += room - stream->avail_out;
    decoder->at_boundary = result == Z_STREAM_END;
    if (result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR)
        return error_set(error, "the gzip data is damaged (%s)", stream->msg ? stream->msg : "no reason given");
    return true;
}

static bool step_zstd(struct decoder *decoder, struct span *in, struct buffer *out, size_t room, struct error *error)
{
    if (decoder->at_boundary && in->size == 0)
        return true;
    ZSTD_inBuffer from = {in->data, in->size, 0};
    ZSTD_outBuffer to = {buffer_reserve(out, room), room, 0};
    size_t result = ZSTD_decompressStream(decoder->zstd, &to, &from);
    if (ZSTD_isError(result))
        return error_set(error, "the zstd data is damaged (%s)", ZSTD_getErrorName(result));
    *in = span_after(*in, from.pos);
    out->size += to.pos;
    decoder->at_boundary = result == 0;
    return true;
}

static bool step_utf16(struct decoder *decoder, struct span *in, struct buffer *out, size_t room, struct error *error)
{
    if (decoder->utf16 == NO_ICONV)
        return error_set(error, "this is UTF-16, which this system's iconv cannot convert; save it as UTF-8");
    char *to = buffer_reserve(out, room);
    bool damaged = iconv(decoder->utf16, (char **)&in->data, &in->size, &to, &room) == (size_t)-1 && errno == EILSEQ;
    out->size = (size_t)(to - out->data);
    decoder->at_boundary = in->size == 0;
    return !damaged || error_set(error, "the UTF-16 text is damaged (it has half of a surrogate pair)");
}

static void step_cr(struct decoder *decoder, struct span *in, struct buffer *out, size_t room)
{
    struct span part = span_head(*in, room);
    for (size_t i = 0; i < part.size; i++) {
        if (part.data[i] == '\r')
            buffer_add_byte(out, '\n');
        else if (part.data[i] != '\n' || !decoder->after_cr)
            buffer_add_byte(out, part.data[i]);
        decoder->after_cr = part.data[i] == '\r';
    }
    *in = span_after(*in, part.size);
}

bool decoder_step(struct decoder *decoder, struct span *in, struct buffer *out, size_t room, struct error *error)
{
    if (decoder->wrapping == WRAPPING_GZIP)
        return step_gzip(decoder, in, out, room, error);
    if (decoder->wrapping == WRAPPING_ZSTD)
        return step_zstd(decoder, in, out, room, error);
    if (decoder->wrapping == WRAPPING_UTF16)
        return step_utf16(decoder, in, out, room, error);
    step_cr(decoder, in, out, room);
    return true;
}

bool decoder_is_at_boundary(const struct decoder *decoder)
{
    return decoder->at_boundary;
}
