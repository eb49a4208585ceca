#include "render/views/picture/attributes.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#include "formats/core/input.h"
#include "formats/core/text.h"

static const char *keep(struct attribute_table *table, struct span text)
{
    CLEANUP(buffer_deinit) struct buffer printable = {0};
    text_add_printable(&printable, text);
    return arena_copy(&table->texts, buffer_span(&printable));
}

static bool is_attribute_name(struct span name)
{
    if (!span_take(&name, SPAN("xlink:")))
        span_take(&name, SPAN("xml:"));
    for (size_t i = 0; i < name.size; i++)
        if (!isalpha((unsigned char)name.data[i]) &&
            (i == 0 || !name.data[i] || !strchr("-_.0123456789", name.data[i])))
            return false;
    return name.size > 0;
}

/* The last value of a name holds, as XML allows only one. */
static void set_other(struct attribute_table *table, struct function_attributes *function, struct span name,
                      struct span value, bool of_link)
{
    struct attribute attribute = {keep(table, name), keep(table, value), of_link};
    for (size_t i = 0; i < function->others.count; i++) {
        struct attribute *old = function->others.items + i;
        if (old->of_link == of_link && strcmp(old->name, attribute.name) == 0) {
            *old = attribute;
            return;
        }
    }
    ARRAY_PUSH(&function->others, attribute);
}

/* g_extra and a_extra hold attributes as they stand in a tag. */
static bool parse_extras(struct attribute_table *table, struct function_attributes *function, struct span rest,
                         bool of_link, struct error *error)
{
    for (struct span name, value; span_take_field(&rest, '=', &name); rest = span_trim(rest)) {
        name = span_trim(name);
        rest = span_trim(rest);
        const char *quote = rest.data, *end = rest.size ? memchr(quote + 1, *quote, rest.size - 1) : NULL;
        if (!is_attribute_name(name) || !end || (*quote != '"' && *quote != '\''))
            return error_set(error, "%s_extra is not a list of NAME=\"VALUE\"", of_link ? "a" : "g");
        value = span_between(quote + 1, end);
        rest = span_between(end + 1, span_end(rest));
        if (of_link && span_equal(name, SPAN("target")))
            function->target = keep(table, value);
        else if (of_link && span_equal(name, SPAN("xlink:href")))
            function->href = keep(table, value);
        else
            set_other(table, function, name, value, of_link);
    }
    return true;
}

static bool parse_field(struct attribute_table *table, struct function_attributes *function, struct span value,
                        struct error *error)
{
    struct span key;
    if (!span_find(value, SPAN("=")) || !span_take_field(&value, '=', &key) || !is_attribute_name(key))
        return error_set(error, "a field is not KEY=VALUE");
    if (span_equal(key, SPAN("g_extra")) || span_equal(key, SPAN("a_extra")))
        return parse_extras(table, function, value, key.data[0] == 'a', error);
    if (span_equal(key, SPAN("title")))
        function->title = keep(table, value);
    else if (span_equal(key, SPAN("href")))
        function->href = keep(table, value);
    else if (span_equal(key, SPAN("target")))
        function->target = keep(table, value);
    else
        set_other(table, function, key, value, false);
    return true;
}

static bool parse_line(struct attribute_table *table, struct span line, struct error *error)
{
    struct span name, field;
    if (!span_trim(line).size)
        return true;
    if (!span_take_field(&line, '\t', &name) || !name.size || !line.size)
        return error_set(error, "expected a function's name, a tab, and KEY=VALUE fields");
    uint32_t id = interner_add(&table->names, name);
    if (id > table->functions.count)
        ARRAY_PUSH(&table->functions, (struct function_attributes){0});
    while (span_take_field(&line, '\t', &field))
        if (field.size && !parse_field(table, table->functions.items + id - 1, field, error))
            return false;
    return true;
}

bool attribute_table_load(struct attribute_table *table, const char *path, struct error *error)
{
    if (!path)
        return true;
    struct input *input = input_open(path, NULL, error);
    if (!input)
        return error_prefix(error, "--nameattr");
    bool good = true;
    for (struct span line; good && input_line(input, &line);)
        good = parse_line(table, line, error) || error_prefix(error, "line %" PRIu64, input_line_number(input));
    good = good && input_check(input, error);
    input_close(input);
    return good || error_prefix(error, "%s", path);
}

void attribute_table_deinit(struct attribute_table *table)
{
    for (size_t i = 0; i < table->functions.count; i++)
        free(table->functions.items[i].others.items);
    free(table->functions.items);
    interner_deinit(&table->names);
    arena_deinit(&table->texts);
}

const struct function_attributes *attribute_table_find(const struct attribute_table *table,
                                                       const struct picture *picture, uint32_t frame)
{
    if (!table->functions.count || frame < OUTLINE_FIRST_FRAME)
        return NULL;
    const struct outline_frame *own = picture->outline.frames.items + frame;
    uint32_t id = interner_find(&table->names, own->text);
    if (!id)
        id = interner_find(&table->names, profile_frame_name(picture->profile, own->id));
    return id ? table->functions.items + id - 1 : NULL;
}
