#include "formats/codecs/jfr/chunk.h"

#include <stdlib.h>

#include "formats/core/text.h"
#include "formats/core/text/words.h"

enum {
    MOST_NESTING = 32,
    MOST_DEFINITIONS = 1 << 20,
    STEPS_PER_BYTE = 512,
    HAS_COMPRESSED_INTEGERS = 1,
};

enum {
    METADATA_EVENT,
    POOLS_EVENT,
};

enum string_form {
    STRING_NULL,
    STRING_EMPTY,
    STRING_IN_POOL,
    STRING_UTF8,
    STRING_UTF16,
    STRING_LATIN1,
};

static uint64_t take_big_endian(struct cursor *cursor)
{
    return __builtin_bswap64(cursor_u64(cursor));
}

/* As cursor_varint, but the ninth byte is the last, and all its bits count. */
static uint64_t take_integer(struct cursor *cursor)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 56; shift += 7) {
        uint8_t byte = cursor_u8(cursor);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    return value | (uint64_t)cursor_u8(cursor) << 56;
}

/* Of things that take a byte at least. */
static uint64_t take_count(struct cursor *cursor)
{
    uint64_t count = take_integer(cursor);
    cursor->failed |= count > cursor_left(cursor);
    return cursor->failed ? 0 : count;
}

static struct cursor cursor_at(const struct jfr_chunk *chunk, uint64_t offset)
{
    struct cursor cursor = {.bytes = chunk->bytes, .failed = chunk->damaged};
    cursor_seek(&cursor, offset);
    return cursor;
}

static bool use_steps(struct jfr_chunk *chunk, struct cursor *cursor, uint64_t steps)
{
    cursor->failed |= steps > chunk->steps_left;
    chunk->steps_left -= cursor->failed ? 0 : steps;
    return !cursor->failed;
}

static struct jfr_type *type_with_id(const struct jfr_chunk *chunk, uint64_t id)
{
    uint64_t index = map_get(&chunk->type_of_id, id);
    return index ? &chunk->types.items[index - 1] : NULL;
}

static void take_characters(struct cursor *cursor, uint64_t count, enum string_form form, struct buffer *out)
{
    for (uint32_t high = 0; count--;) {
        uint32_t unit = form == STRING_LATIN1 ? cursor_u8(cursor) : (uint16_t)take_integer(cursor);
        bool is_low = (unit & 0xfc00) == 0xdc00, is_high = (unit & 0xfc00) == 0xd800;
        if (out && !is_high)
            text_add_code_point(out, !is_low ? unit
                                     : high  ? 0x10000 + ((high & 0x3ff) << 10 | (unit & 0x3ff))
                                             : 0xfffd);
        high = is_high ? unit : 0;
    }
}

/* `out` may be NULL. Returns whether the string is a reference, and then sets `*key`. */
static bool take_string(struct jfr_chunk *chunk, struct cursor *cursor, struct buffer *out, uint64_t *key)
{
    enum string_form form = cursor_u8(cursor);
    cursor->failed |= form > STRING_LATIN1;
    if (form == STRING_IN_POOL)
        *key = take_integer(cursor);
    uint64_t count = form >= STRING_UTF8 ? take_count(cursor) : 0;
    if (!use_steps(chunk, cursor, count / 4))
        return false;
    if (form != STRING_UTF8) {
        take_characters(cursor, count, form, out);
    } else {
        struct span text = cursor_bytes(cursor, count);
        if (out)
            buffer_add(out, text);
    }
    return form == STRING_IN_POOL;
}

static void skip_field(struct jfr_chunk *chunk, struct cursor *cursor, const struct jfr_field *field, unsigned depth);

/* NOLINTNEXTLINE(misc-no-recursion): at most MOST_NESTING deep */
static void skip_value(struct jfr_chunk *chunk, struct cursor *cursor, const struct jfr_type *type, unsigned depth)
{
    static const uint8_t sizes[] = {[JFR_BYTE] = 1, [JFR_FLOAT] = 4, [JFR_DOUBLE] = 8};
    uint64_t key;
    if (!type || depth > MOST_NESTING)
        cursor->failed = true;
    else if (type->encoding == JFR_INTEGER)
        take_integer(cursor);
    else if (type->encoding == JFR_STRING)
        take_string(chunk, cursor, NULL, &key);
    else if (type->encoding != JFR_FIELDS)
        cursor_bytes(cursor, sizes[type->encoding]);
    else
        for (size_t i = 0; i < type->field_count && !cursor->failed; i++)
            skip_field(chunk, cursor, &chunk->fields.items[type->first_field + i], depth + 1);
}

/* NOLINTNEXTLINE(misc-no-recursion): at most MOST_NESTING deep */
static void skip_field(struct jfr_chunk *chunk, struct cursor *cursor, const struct jfr_field *field, unsigned depth)
{
    for (uint64_t count = field->is_array ? take_count(cursor) : 1; use_steps(chunk, cursor, 1) && count--;) {
        if (field->in_pool)
            take_integer(cursor);
        else
            skip_value(chunk, cursor, type_with_id(chunk, field->type_id), depth);
    }
}

static struct jfr_value value_in_pool(const struct jfr_type *type, uint64_t key)
{
    size_t offset = type ? map_get(&type->pool, key) : 0;
    return (struct jfr_value){.type = offset ? type : NULL, .offset = offset};
}

struct jfr_value jfr_get(struct jfr_chunk *chunk, struct jfr_value value, const char *field)
{
    struct cursor cursor = cursor_at(chunk, value.offset);
    struct jfr_value found = {0};
    struct span wanted = span_of(field);
    for (size_t i = 0; value.type && !value.is_array && i < value.type->field_count && !cursor.failed; i++) {
        const struct jfr_field *next = &chunk->fields.items[value.type->first_field + i];
        if (span_equal(next->name, wanted)) {
            const struct jfr_type *type = type_with_id(chunk, next->type_id);
            if (!next->in_pool)
                found = (struct jfr_value){type, cursor.offset, next->is_array};
            else if (!next->is_array)
                found = value_in_pool(type, take_integer(&cursor));
            break;
        }
        skip_field(chunk, &cursor, next, 0);
    }
    chunk->damaged |= cursor.failed;
    return chunk->damaged ? (struct jfr_value){0} : found;
}

uint64_t jfr_integer(struct jfr_chunk *chunk, struct jfr_value value)
{
    struct cursor cursor = cursor_at(chunk, value.offset);
    enum jfr_encoding encoding = value.type && !value.is_array ? value.type->encoding : JFR_FIELDS;
    uint64_t number = encoding == JFR_INTEGER ? take_integer(&cursor) : encoding == JFR_BYTE ? cursor_u8(&cursor) : 0;
    chunk->damaged |= cursor.failed;
    return number;
}

void jfr_add_text(struct jfr_chunk *chunk, struct jfr_value value, struct buffer *out)
{
    for (unsigned step = 0; value.type && !value.is_array && step < MOST_NESTING; step++) {
        if (value.type->field_count == 1) {
            value = jfr_get(chunk, value, chunk->fields.items[value.type->first_field].name.data);
            continue;
        }
        struct cursor cursor = cursor_at(chunk, value.offset);
        uint64_t key = 0;
        bool refers = value.type->encoding == JFR_STRING && take_string(chunk, &cursor, out, &key);
        chunk->damaged |= cursor.failed;
        value = value_in_pool(refers ? value.type : NULL, key);
    }
}

uint64_t jfr_enter_array(struct jfr_chunk *chunk, struct jfr_value *value)
{
    struct cursor cursor = cursor_at(chunk, value->offset);
    uint64_t count = value->type && value->is_array ? take_count(&cursor) : 0;
    *value = (struct jfr_value){.type = value->type, .offset = cursor.offset};
    chunk->damaged |= !use_steps(chunk, &cursor, count);
    return chunk->damaged ? 0 : count;
}

struct jfr_value jfr_next_item(struct jfr_chunk *chunk, struct jfr_value item)
{
    struct cursor cursor = cursor_at(chunk, item.offset);
    skip_value(chunk, &cursor, item.type, 0);
    chunk->damaged |= cursor.failed;
    item.offset = cursor.offset;
    return item;
}

/* An event starts with its size and its type. Returns a cursor after those, and moves `*position` to the next. */
static struct cursor open_event(struct jfr_chunk *chunk, size_t *position, uint64_t *type_id)
{
    struct cursor cursor = cursor_at(chunk, *position);
    uint64_t size = take_integer(&cursor);
    *type_id = take_integer(&cursor);
    cursor.failed = cursor.failed || size < cursor.offset - *position || size > chunk->bytes.size - *position;
    chunk->damaged |= cursor.failed;
    *position = cursor.failed ? chunk->bytes.size : *position + size;
    return cursor;
}

bool jfr_next_event(struct jfr_chunk *chunk, size_t *position, struct jfr_value *event)
{
    while (*position < chunk->bytes.size) {
        uint64_t id;
        size_t offset = open_event(chunk, position, &id).offset;
        *event = (struct jfr_value){.type = type_with_id(chunk, id), .offset = offset};
        if (!chunk->damaged && id > POOLS_EVENT && event->type)
            return true;
    }
    return false;
}

static enum jfr_encoding encoding_of(struct span name)
{
    static const struct {
        const char *name;
        enum jfr_encoding encoding;
    } basic[] = {
        {"boolean", JFR_BYTE},  {"byte", JFR_BYTE},     {"char", JFR_INTEGER},
        {"short", JFR_INTEGER}, {"int", JFR_INTEGER},   {"long", JFR_INTEGER},
        {"float", JFR_FLOAT},   {"double", JFR_DOUBLE}, {"java.lang.String", JFR_STRING},
    };
    for (size_t i = 0; i < COUNT_OF(basic); i++)
        if (span_equal(name, span_of(basic[i].name)))
            return basic[i].encoding;
    return JFR_FIELDS;
}

/* The list of types is a tree of elements with attributes, as in XML, whose texts come from a table. */
struct metadata {
    struct cursor cursor;
    ARRAY(struct span) texts;
};

static struct span take_text(struct metadata *metadata)
{
    uint64_t index = take_integer(&metadata->cursor);
    metadata->cursor.failed |= index >= metadata->texts.count;
    return metadata->cursor.failed ? SPAN("") : metadata->texts.items[index];
}

/* NOLINTNEXTLINE(misc-no-recursion): at most MOST_NESTING deep */
static void take_element(struct jfr_chunk *chunk, struct metadata *metadata, unsigned depth)
{
    struct span element = take_text(metadata);
    struct jfr_field field = {.name = SPAN("")};
    uint64_t id = 0;
    for (uint64_t count = take_count(&metadata->cursor); count--;) {
        struct span key = take_text(metadata), value = take_text(metadata);
        if (span_equal(key, SPAN("name")))
            field.name = value;
        else if (span_equal(key, SPAN("id")))
            parse_number(value, &id);
        else if (span_equal(key, SPAN("class")))
            parse_number(value, &field.type_id);
        else if (span_equal(key, SPAN("constantPool")))
            field.in_pool = span_equal(value, SPAN("true"));
        else if (span_equal(key, SPAN("dimension")))
            field.is_array = !span_equal(value, SPAN("0"));
    }
    if (span_equal(element, SPAN("class"))) {
        ARRAY_PUSH(&chunk->types, (struct jfr_type){.name = field.name,
                                                    .encoding = encoding_of(field.name),
                                                    .first_field = chunk->fields.count});
        *map_slot(&chunk->type_of_id, id) = chunk->types.count;
    } else if (span_equal(element, SPAN("field")) && chunk->types.count) {
        ARRAY_PUSH(&chunk->fields, field);
        chunk->types.items[chunk->types.count - 1].field_count++;
    }
    metadata->cursor.failed |= depth > MOST_NESTING || chunk->types.count + chunk->fields.count > MOST_DEFINITIONS;
    for (uint64_t count = take_count(&metadata->cursor); count-- && !metadata->cursor.failed;)
        take_element(chunk, metadata, depth + 1);
}

static void read_types(struct jfr_chunk *chunk, size_t position)
{
    uint64_t id, key;
    struct metadata metadata = {.cursor = open_event(chunk, &position, &id)};
    for (int i = 0; i < 3; i++)
        take_integer(&metadata.cursor); /* its time, duration and number */
    CLEANUP(buffer_deinit) struct buffer text = {0};
    uint64_t count = take_count(&metadata.cursor);
    metadata.cursor.failed |= id != METADATA_EVENT || count > MOST_DEFINITIONS;
    for (; count-- && !metadata.cursor.failed; text.size = 0) {
        take_string(chunk, &metadata.cursor, &text, &key);
        ARRAY_PUSH(&metadata.texts, interner_keep(&chunk->texts, buffer_span(&text)));
    }
    take_element(chunk, &metadata, 0);
    chunk->damaged |= metadata.cursor.failed;
    free(metadata.texts.items);
}

static void read_pools(struct jfr_chunk *chunk, struct cursor cursor)
{
    for (int i = 0; i < 3; i++)
        take_integer(&cursor); /* its time, duration and distance from the one before */
    cursor_u8(&cursor);        /* why it was written */
    for (uint64_t pools = take_count(&cursor); pools-- && !cursor.failed;) {
        struct jfr_type *type = type_with_id(chunk, take_integer(&cursor));
        for (uint64_t count = take_count(&cursor); count-- && use_steps(chunk, &cursor, 1);) {
            uint64_t key = take_integer(&cursor);
            if (type)
                *map_slot(&type->pool, key) = cursor.offset;
            skip_value(chunk, &cursor, type, 0);
        }
    }
    chunk->damaged |= cursor.failed;
}

size_t jfr_chunk_size(struct span rest)
{
    struct cursor header = cursor_over(rest);
    bool has_magic = span_equal(cursor_bytes(&header, 4), SPAN(JFR_MAGIC));
    cursor_u32(&header); /* the version */
    uint64_t size = take_big_endian(&header), pools = take_big_endian(&header);
    return has_magic && pools && size >= JFR_HEADER_BYTES && size <= rest.size ? size : 0;
}

bool jfr_chunk_init(struct jfr_chunk *chunk, struct span bytes, struct error *error)
{
    *chunk = (struct jfr_chunk){.bytes = bytes, .steps_left = (uint64_t)bytes.size * STEPS_PER_BYTE};
    struct cursor header = cursor_at(chunk, 24);
    uint64_t metadata = take_big_endian(&header);
    chunk->start_nanoseconds = take_big_endian(&header);
    chunk->duration = take_big_endian(&header);
    chunk->start_ticks = take_big_endian(&header);
    chunk->ticks_per_second = take_big_endian(&header);
    if (!(__builtin_bswap32(cursor_u32(&header)) & HAS_COMPRESSED_INTEGERS))
        return error_set(error, "the recording's integers are not compressed, and that form is not read");
    chunk->damaged = !chunk->ticks_per_second || bytes.size > UINT32_MAX;
    read_types(chunk, metadata);
    for (size_t position = JFR_HEADER_BYTES; position < bytes.size;) {
        uint64_t id;
        struct cursor cursor = open_event(chunk, &position, &id);
        if (id == POOLS_EVENT)
            read_pools(chunk, cursor);
    }
    return true;
}

void jfr_chunk_deinit(struct jfr_chunk *chunk)
{
    for (size_t i = 0; i < chunk->types.count; i++)
        map_deinit(&chunk->types.items[i].pool);
    free(chunk->types.items);
    free(chunk->fields.items);
    map_deinit(&chunk->type_of_id);
    interner_deinit(&chunk->texts);
}
