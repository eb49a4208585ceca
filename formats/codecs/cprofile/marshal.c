#include "formats/codecs/cprofile/marshal.h"

#include <math.h>
#include <stdlib.h>

#include "formats/reading/importer.h"

enum {
    FLAG_REFERENCE = 0x80, /* a later 'r' may stand for this value */
    DEEPEST = 5,
    DIGIT_BITS = 15,
    MOST_DIGITS = 5,
};

struct parser {
    struct cursor cursor;
    struct marshal_document *document;
    marshal_ids pending;    /* the items of the containers that are open */
    marshal_ids references; /* for 'r' */
    marshal_ids interned;   /* for Python 2's 'R' */
    const char *fault;
};

static bool is_long_string(uint8_t code)
{
    return code && strchr("stuaA", code);
}

static bool is_short_string(uint8_t code)
{
    return code == 'z' || code == 'Z';
}

static bool fail(struct parser *parser, const char *fault)
{
    parser->fault = fault;
    return false;
}

/* Its sign and number of digits, then the digits, the lowest first. */
static bool take_long(struct parser *parser, double *number)
{
    int64_t digits = (int32_t)cursor_u32(&parser->cursor);
    if (llabs(digits) > MOST_DIGITS)
        return fail(parser, "a number overflows the limit of 64 bits");
    for (int i = 0; i < llabs(digits); i++)
        *number += ldexp(cursor_u16(&parser->cursor), i * DIGIT_BITS);
    *number = digits < 0 ? -*number : *number;
    return true;
}

static bool take_scalar(struct parser *parser, uint8_t code, struct marshal_value *value)
{
    struct cursor *cursor = &parser->cursor;
    if (is_long_string(code) || is_short_string(code)) {
        value->type = MARSHAL_STRING;
        value->text = cursor_bytes(cursor, is_short_string(code) ? cursor_u8(cursor) : cursor_u32(cursor));
    } else if (code == 'i') {
        value->number = (int32_t)cursor_u32(cursor);
    } else if (code == 'I') {
        value->number = (double)(int64_t)cursor_u64(cursor);
    } else if (code == 'g') {
        uint64_t bits = cursor_u64(cursor);
        memcpy(&value->number, &bits, sizeof bits);
    } else {
        return code == 'l' ? take_long(parser, &value->number)
                           : fail(parser, "a value is of a type that no profile has");
    }
    return true;
}

static bool take_value(struct parser *parser, unsigned depth);

static bool take_dict_end(struct cursor *cursor)
{
    struct cursor ahead = *cursor;
    if (cursor_u8(&ahead) != '0')
        return false;
    *cursor = ahead;
    return true;
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than DEEPEST */
static bool take_items(struct parser *parser, uint8_t code, unsigned depth, struct marshal_value *value)
{
    struct cursor *cursor = &parser->cursor;
    size_t start = parser->pending.count, count = code == ')'   ? cursor_u8(cursor)
                                                  : code == '(' ? cursor_u32(cursor)
                                                                : 0;
    if (depth == DEEPEST)
        return fail(parser, "values are nested deeper than in a profile");
    for (size_t i = 0; code == '{' ? i % 2 || !take_dict_end(cursor) : i < count; i++)
        if (!take_value(parser, depth + 1))
            return false;
    marshal_ids *items = &parser->document->items;
    *value = (struct marshal_value){.type = code == '{' ? MARSHAL_DICT : MARSHAL_TUPLE,
                                    .first = (uint32_t)items->count,
                                    .count = (uint32_t)(parser->pending.count - start)};
    for (size_t i = start; i < parser->pending.count; i++)
        ARRAY_PUSH(items, parser->pending.items[i]);
    parser->pending.count = start;
    return true;
}

/* A dictionary that stood in many places would make a small file a large profile. */
static bool take_reference(struct parser *parser, const marshal_ids *known)
{
    uint32_t index = cursor_u32(&parser->cursor);
    if (index >= known->count)
        return fail(parser, "a reference leads nowhere");
    const struct marshal_value *value = &parser->document->values.items[known->items[index]];
    for (size_t i = 0; value->type == MARSHAL_TUPLE && i < value->count && i <= DEEPEST; i++)
        if (marshal_item(parser->document, value, i)->type == MARSHAL_DICT)
            return fail(parser, "a dictionary is used twice");
    if (value->type == MARSHAL_DICT && value->count)
        return fail(parser, "a dictionary is used twice");
    ARRAY_PUSH(&parser->pending, known->items[index]);
    return true;
}

/* Adds its id to `pending`. NOLINTNEXTLINE(misc-no-recursion) */
static bool take_value(struct parser *parser, unsigned depth)
{
    struct marshal_document *document = parser->document;
    uint8_t byte = cursor_u8(&parser->cursor), code = byte & ~FLAG_REFERENCE;
    if (parser->cursor.failed)
        return false;
    if (document->values.count + document->items.count + parser->pending.count > 4 * LIMIT_TABLE_ENTRIES)
        return fail(parser, "it has more values than the limit of 16,000,000");
    if (code == 'r' || code == 'R')
        return take_reference(parser, code == 'r' ? &parser->references : &parser->interned);
    uint32_t id = (uint32_t)document->values.count;
    struct marshal_value value = {0};
    ARRAY_PUSH(&document->values, value);
    if (byte & FLAG_REFERENCE)
        ARRAY_PUSH(&parser->references, id);
    if (code == 't')
        ARRAY_PUSH(&parser->interned, id);
    bool is_container = code == '{' || code == '(' || code == ')';
    if (!(is_container ? take_items(parser, code, depth, &value) : take_scalar(parser, code, &value)))
        return false;
    document->values.items[id] = value;
    ARRAY_PUSH(&parser->pending, id);
    return !parser->cursor.failed;
}

bool marshal_parse(struct span bytes, struct marshal_document *document, struct error *error)
{
    struct parser parser = {.cursor = cursor_over(bytes), .document = document};
    bool done = take_value(&parser, 0) &&
                (!cursor_left(&parser.cursor) || fail(&parser, "more follows the profile; give fold each as a file"));
    free(parser.pending.items);
    free(parser.references.items);
    free(parser.interned.items);
    return done || error_set(error, "at byte %zu: %s", parser.cursor.offset,
                             parser.cursor.failed ? "the file is cut short" : parser.fault);
}

void marshal_deinit(struct marshal_document *document)
{
    free(document->values.items);
    free(document->items.items);
}

bool marshal_starts_keyed_dict(struct span bytes, uint32_t key_size)
{
    struct cursor cursor = cursor_over(bytes);
    uint8_t dict = cursor_u8(&cursor) & ~FLAG_REFERENCE, tuple = cursor_u8(&cursor) & ~FLAG_REFERENCE;
    uint32_t size = tuple == ')' ? cursor_u8(&cursor) : tuple == '(' ? cursor_u32(&cursor) : 0;
    uint8_t first = cursor_u8(&cursor) & ~FLAG_REFERENCE;
    return dict == '{' && size == key_size && (is_long_string(first) || is_short_string(first));
}
