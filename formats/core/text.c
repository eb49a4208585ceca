#include "formats/core/text.h"

size_t text_decode(struct span text, uint32_t *code_point)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    if (text.size == 0)
        return 0;
    uint8_t lead = (uint8_t)text.data[0];
    size_t length = lead < 0x80 ? 1 : lead < 0xc0 ? 0 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : lead < 0xf8 ? 4 : 0;
    if (length == 0 || length > text.size)
        return 0;
    uint32_t value = length == 1 ? lead : lead & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text.data[i] & 0xc0) != 0x80)
            return 0;
        value = value << 6 | (text.data[i] & 0x3f);
    }
    if (value < least[length] || value > 0x10ffff || (value >= 0xd800 && value < 0xe000))
        return 0;
    *code_point = value;
    return length;
}

void text_add_code_point(struct buffer *out, uint32_t code_point)
{
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    int following = (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);
    buffer_add_byte(out, (char)(leads[following] | code_point >> 6 * following));
    while (following--)
        buffer_add_byte(out, (char)(0x80 | (code_point >> 6 * following & 0x3f)));
}

static bool is_printable(uint32_t code_point)
{
    return code_point >= 0x20 && !(code_point >= 0x7f && code_point < 0xa0) && code_point != 0xfffe &&
           code_point != 0xffff;
}

static void add_escaped(struct buffer *out, struct span text, bool json)
{
    while (text.size) {
        size_t plain = 0;
        while (plain < text.size && text.data[plain] >= ' ' && text.data[plain] < 0x7f &&
               !(json && (text.data[plain] == '"' || text.data[plain] == '\\')))
            plain++;
        buffer_add(out, span_head(text, plain));
        text = span_after(text, plain);
        if (text.size == 0)
            break;
        uint32_t code_point = 0;
        size_t length = text_decode(text, &code_point);
        if (length && is_printable(code_point)) {
            if (length == 1)
                buffer_add_byte(out, '\\');
            buffer_add(out, span_head(text, length));
        } else {
            length = 1;
            buffer_add(out, json ? SPAN("\\\\x") : SPAN("\\x"));
            buffer_add_hex_bytes(out, span_head(text, 1));
        }
        text = span_after(text, length);
    }
}

void text_add_printable(struct buffer *out, struct span text)
{
    add_escaped(out, text, false);
}

char *text_copy_printable(struct span text)
{
    struct buffer copy = {0};
    text_add_printable(&copy, text);
    return buffer_text(&copy);
}

void text_write_markup(FILE *stream, struct span text)
{
    CLEANUP(buffer_deinit) struct buffer printable = {0};
    text_add_printable(&printable, text);
    for (const char *at = buffer_text(&printable); *at; at++) {
        const char *entity = *at == '<'   ? "&lt;"
                             : *at == '>' ? "&gt;"
                             : *at == '&' ? "&amp;"
                             : *at == '"' ? "&quot;"
                                          : NULL;
        if (entity)
            fputs(entity, stream);
        else
            fputc(*at, stream);
    }
}

void text_add_json(struct buffer *out, struct span text)
{
    buffer_add_byte(out, '"');
    add_escaped(out, text, true);
    buffer_add_byte(out, '"');
}
