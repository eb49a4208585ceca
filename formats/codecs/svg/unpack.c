#include "formats/codecs/svg/unpack.h"

#include <zlib.h>

#include "formats/codecs/svg/payload.h"
#include "formats/core/limits.h"

#define DAMAGED "the profile inside the picture is damaged or cut short; make the picture again"

/* The text of the element that has the payload's id. Names in a picture are escaped, so none can pass for a tag. */
static bool find_text(struct span markup, struct span *text, struct error *error)
{
    for (const char *id; (id = span_find(markup, SPAN("id=\"" PAYLOAD_ID "\"")));) {
        const char *open = memrchr(markup.data, '<', (size_t)(id - markup.data));
        bool in_tag = open && !memchr(open, '>', (size_t)(id - open));
        markup = span_between(id + 1, span_end(markup));
        if (!in_tag)
            continue;
        const char *start = span_find(markup, SPAN(">")), *end = span_find(markup, SPAN("</"));
        if (!start || !end || end < start)
            return error_set(error, DAMAGED);
        *text = span_between(start + 1, end);
        return true;
    }
    return error_set(error, "this picture carries no profile; only the SVG and HTML that flamepipe's render writes do, "
                            "unless a tool has stripped their metadata");
}

static int base64_value(char digit)
{
    if (digit >= 'A' && digit <= 'Z')
        return digit - 'A';
    if (digit >= 'a' && digit <= 'z')
        return digit - 'a' + 26;
    if (digit >= '0' && digit <= '9')
        return digit - '0' + 52;
    return digit == '+' ? 62 : digit == '/' ? 63 : -1;
}

/* Skips all but the digits, since an editor may have wrapped the text. zlib's checksum finds any damage. */
static void add_decoded(struct buffer *out, struct span text)
{
    char *next = buffer_reserve(out, text.size);
    uint32_t bits = 0;
    unsigned held = 0;
    for (size_t i = 0; i < text.size; i++) {
        int value = base64_value(text.data[i]);
        if (value < 0)
            continue;
        bits = bits << 6 | (uint32_t)value;
        held += 6;
        if (held >= 8) {
            held -= 8;
            *next++ = (char)(bits >> held);
        }
    }
    out->size = (size_t)(next - out->data);
}

static bool add_inflated(struct buffer *out, struct span packed, struct error *error)
{
    enum {
        STEP = 1 << 20
    };
    z_stream stream = {.next_in = (Bytef *)packed.data, .avail_in = (uInt)packed.size};
    if (inflateInit(&stream) != Z_OK)
        memory_exhausted();
    int status = Z_OK;
    while (status == Z_OK && out->size <= LIMIT_WHOLE_INPUT_BYTES) {
        stream.next_out = (Bytef *)buffer_reserve(out, STEP);
        stream.avail_out = STEP;
        status = inflate(&stream, Z_NO_FLUSH);
        out->size += STEP - stream.avail_out;
    }
    inflateEnd(&stream);
    if (out->size > LIMIT_WHOLE_INPUT_BYTES)
        return error_set(error, "the profile inside the picture is above the limit of %zu MiB",
                         LIMIT_WHOLE_INPUT_BYTES >> 20);
    return status == Z_STREAM_END || error_set(error, DAMAGED);
}

bool svg_unpack(struct input *input, struct buffer *payload, struct error *error)
{
    struct span markup, text;
    if (!input_whole(input, &markup, error) || !find_text(markup, &text, error))
        return false;
    CLEANUP(buffer_deinit) struct buffer packed = {0};
    add_decoded(&packed, text);
    return add_inflated(payload, buffer_span(&packed), error);
}
