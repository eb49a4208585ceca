#include "fold/runtimes/python/code.h"

#include <stdlib.h>

#include "formats/core/cursor.h"
#include "formats/core/text/words.h"

static void add_utf8(struct buffer *out, uint32_t point)
{
    /* Python holds a path's bytes that are not UTF-8 as these surrogates. */
    if (point < 0x80 || (point >= 0xdc80 && point <= 0xdcff)) {
        buffer_add_byte(out, (char)(point < ' ' ? ' ' : point));
        return;
    }
    if (point > 0x10ffff || (point >= 0xd800 && point <= 0xdfff))
        point = 0xfffd;
    unsigned more = point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
    buffer_add_byte(out, (char)(0xff80U >> more | point >> 6 * more));
    while (more--)
        buffer_add_byte(out, (char)(0x80 | (point >> 6 * more & 0x3f)));
}

static void add_text(struct buffer *out, struct span characters, size_t width)
{
    for (struct cursor cursor = cursor_over(characters); cursor_left(&cursor) >= width;)
        add_utf8(out, (uint32_t)cursor_unsigned(&cursor, width));
}

/* The last part of the module's name, which is the same wherever the program is installed. */
static struct span module_of(struct span file)
{
    if (span_take(&file, SPAN("<frozen ")) && take_suffix(&file, SPAN(">"))) {
        const char *dot = memrchr(file.data, '.', file.size);
        return dot ? span_between(dot + 1, span_end(file)) : file;
    }
    if (!take_suffix(&file, SPAN("/__init__.py")))
        take_suffix(&file, SPAN(".py"));
    return span_basename(file);
}

static bool is_width(unsigned width)
{
    return width == 1 || width == 2 || width == 4;
}

struct python_code *python_code_create(struct span payload)
{
    struct python_code_head head;
    if (payload.size < sizeof head)
        return NULL;
    memcpy(&head, payload.data, sizeof head);
    struct cursor cursor = cursor_over(span_after(payload, sizeof head));
    struct span name = cursor_bytes(&cursor, head.name_size), file = cursor_bytes(&cursor, head.file_size);
    struct span lines = cursor_bytes(&cursor, head.lines_size);
    if (cursor.failed || !is_width(head.name_width) || !is_width(head.file_width))
        return NULL;
    struct python_code *code = memory_alloc(1, sizeof *code);
    code->head = head;
    add_text(&code->file, file, head.file_width);
    buffer_add(&code->name, module_of(buffer_span(&code->file)));
    if (code->name.size)
        buffer_add_byte(&code->name, '.');
    add_text(&code->name, name, head.name_width);
    if (name.size == 0)
        buffer_add(&code->name, SPAN("<unnamed>"));
    buffer_add(&code->lines, lines);
    code->is_hidden = span_equal(buffer_span(&code->file), SPAN("__init__"));
    return code;
}

void python_code_destroy(struct python_code *code)
{
    if (!code)
        return;
    buffer_deinit(&code->name);
    buffer_deinit(&code->file);
    buffer_deinit(&code->lines);
    free(code);
}

/* 3.9: pairs of bytes, which step the offset and then the line. */
static uint32_t line_by_steps(struct cursor table, uint32_t line, uint32_t offset)
{
    for (uint32_t start = 0; cursor_left(&table) >= 2 && (start += cursor_u8(&table)) <= offset;)
        line += (uint32_t)(int8_t)cursor_u8(&table);
    return line;
}

/* 3.10: pairs of bytes, the length of a range and the step to its line. -128 says that it has none. */
static uint32_t line_by_ranges(struct cursor table, uint32_t first_line, uint32_t offset)
{
    for (uint32_t end = 0, line = first_line; cursor_left(&table) >= 2;) {
        end += cursor_u8(&table);
        int8_t step = (int8_t)cursor_u8(&table);
        line += step == INT8_MIN ? 0 : (uint32_t)step;
        if (offset < end)
            return step == INT8_MIN ? first_line : line;
    }
    return 0;
}

/* Six bits a byte, the lowest first; the lowest of all is the sign. */
static uint32_t take_signed(struct cursor *table)
{
    uint32_t value = 0;
    for (unsigned shift = 0, byte = 0x40; byte & 0x40 && shift < 32; shift += 6) {
        byte = cursor_u8(table);
        value |= (byte & 0x3f) << shift;
    }
    return value & 1 ? -(value >> 1) : value >> 1;
}

/* From 3.11 on: entries whose first byte alone has the top bit, with a form and a length in instructions. */
static uint32_t line_by_locations(struct cursor table, uint32_t first_line, uint32_t offset)
{
    enum {
        SAME_LINE = 10, /* the two forms after it are for the next two lines */
        NO_COLUMNS = 13,
        LONG_FORM,
        NO_LINE,
    };
    for (uint32_t end = 0, line = first_line; cursor_left(&table);) {
        unsigned byte = cursor_u8(&table), form = byte >> 3 & 0xf;
        if (byte < 0x80)
            continue;
        if (form == NO_COLUMNS || form == LONG_FORM)
            line += take_signed(&table);
        else if (form > SAME_LINE && form < NO_COLUMNS)
            line += form - SAME_LINE;
        end += 2 * ((byte & 7) + 1);
        if (offset < end)
            return form == NO_LINE ? first_line : line;
    }
    return 0;
}

uint32_t python_code_line(const struct python_code *code, uint32_t offset)
{
    struct cursor table = cursor_over(buffer_span(&code->lines));
    uint32_t first = code->head.first_line, version = code->head.minor_version;
    if (offset == PYTHON_NOT_STARTED)
        return first;
    if (version >= 11)
        return line_by_locations(table, first, offset);
    return version == 10 ? line_by_ranges(table, first, offset) : line_by_steps(table, first, offset);
}
