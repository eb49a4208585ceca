#include "formats/recording/tracepoint.h"

#include <stdio.h>

#include "formats/core/cursor.h"

struct span tracepoint_format_in(struct span files, uint64_t id)
{
    char head[48];
    snprintf(head, sizeof head, "\nID: %ju\nformat:\n", (uintmax_t)id);
    const char *start = span_find(files, span_of(head));
    if (!start)
        return SPAN("");
    struct span rest = span_between(start + strlen(head), span_end(files));
    return span_between(rest.data, span_find(rest, SPAN("print fmt:")) ?: rest.data);
}

static enum field_kind kind_of(struct span declaration, uint64_t size, bool is_signed)
{
    bool is_char = span_find(declaration, SPAN("char")) && !span_find(declaration, SPAN("unsigned"));
    if (span_starts_with(declaration, SPAN("__data_loc")))
        return is_char ? FIELD_TEXT_AT : FIELD_OTHER;
    if (span_starts_with(declaration, SPAN("__rel_loc")))
        return is_char ? FIELD_TEXT_AFTER : FIELD_OTHER;
    if (span_ends_with(declaration, SPAN("]")))
        return is_char ? FIELD_TEXT : FIELD_OTHER;
    if (size == 0 || size > sizeof(uint64_t))
        return FIELD_OTHER;
    return span_find(declaration, SPAN("*")) ? FIELD_POINTER : is_signed ? FIELD_SIGNED : FIELD_UNSIGNED;
}

static struct span name_in(struct span declaration)
{
    struct span name = declaration;
    if (span_ends_with(declaration, SPAN("]")))
        span_take_field(&declaration, '[', &name);
    size_t start = name.size;
    while (start && name.data[start - 1] != ' ' && name.data[start - 1] != '*')
        start--;
    return span_after(name, start);
}

static bool take_next_field(struct span *format, struct span *name, struct tracepoint_field *field)
{
    for (struct span line, declaration; span_take_field(format, '\n', &line);) {
        if (span_take(&line, SPAN("\tfield:")) && span_take_field(&line, ';', &declaration) &&
            span_take(&line, SPAN("\toffset:")) && span_take_decimal(&line, &field->offset) &&
            span_take(&line, SPAN(";\tsize:")) && span_take_decimal(&line, &field->size)) {
            field->kind = kind_of(declaration, field->size, span_find(line, SPAN("signed:1")));
            *name = name_in(declaration);
            return true;
        }
    }
    return false;
}

bool tracepoint_find_field(struct span format, struct span name, struct tracepoint_field *field)
{
    for (struct span found; take_next_field(&format, &found, field);)
        if (span_equal(found, name))
            return true;
    *field = (struct tracepoint_field){.kind = FIELD_OTHER};
    return false;
}

void tracepoint_list_fields(struct span format, struct buffer *out)
{
    size_t start = out->size;
    struct tracepoint_field field;
    for (struct span name; take_next_field(&format, &name, &field);) {
        if (span_starts_with(name, SPAN("common_")) || field.kind == FIELD_OTHER)
            continue;
        buffer_add(out, out->size > start ? SPAN(", ") : SPAN(""));
        buffer_add(out, name);
    }
}

uint64_t tracepoint_number(const struct tracepoint_field *field, struct span raw)
{
    if (field->size == 0 || field->size > sizeof(uint64_t))
        return 0;
    struct cursor cursor = cursor_over(span_after(raw, field->offset));
    uint64_t value = cursor_unsigned(&cursor, field->size), sign = UINT64_C(1) << (8 * field->size - 1);
    return field->kind == FIELD_SIGNED ? (value ^ sign) - sign : value;
}

struct span tracepoint_text(const struct tracepoint_field *field, struct span raw)
{
    uint64_t offset = field->offset, size = field->size;
    if (field->kind == FIELD_TEXT_AT || field->kind == FIELD_TEXT_AFTER) {
        uint64_t place = tracepoint_number(field, raw);
        offset = (place & UINT16_MAX) + (field->kind == FIELD_TEXT_AFTER ? offset + size : 0);
        size = place >> 16;
    }
    struct cursor cursor = cursor_over(span_after(raw, offset));
    return cursor_text(&cursor, size);
}
