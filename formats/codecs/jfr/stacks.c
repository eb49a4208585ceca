#include "formats/codecs/jfr/stacks.h"

#include <stdlib.h>

#include "formats/core/names/name.h"
#include "formats/core/names/runtime_names.h"

void jfr_stacks_deinit(struct jfr_stacks *stacks)
{
    map_deinit(&stacks->made);
    map_deinit(&stacks->names);
    free(stacks->path.items);
    buffer_deinit(&stacks->text);
}

static struct span element_type(struct span descriptor)
{
    static const char letters[] = "ZBCSIJFD";
    static const char *const names[] = {"boolean", "byte", "char", "short", "int", "long", "float", "double"};
    const char *letter = descriptor.size == 1 ? memchr(letters, descriptor.data[0], COUNT_OF(names)) : NULL;
    if (letter)
        return span_of(names[letter - letters]);
    return descriptor.size > 2 ? span_head(span_after(descriptor, 1), descriptor.size - 2) : descriptor;
}

static void add_class_name(struct jfr_stacks *stacks, struct jfr_value class, struct buffer *out)
{
    stacks->text.size = 0;
    jfr_add_text(stacks->chunk, jfr_get(stacks->chunk, class, "name"), &stacks->text);
    struct span name = buffer_span(&stacks->text);
    size_t dimensions = 0;
    while (span_take(&name, SPAN("[")))
        dimensions++;
    name_add_jvm_class(out, dimensions ? element_type(name) : name);
    while (dimensions--)
        buffer_add(out, SPAN("[]"));
}

static string_id name_method(struct jfr_stacks *stacks, struct jfr_value method, bool is_java)
{
    struct importer *importer = stacks->importer;
    CLEANUP(buffer_deinit) struct buffer name = {0};
    if (is_java)
        add_class_name(stacks, jfr_get(stacks->chunk, method, "type"), &name);
    if (name.size)
        buffer_add_byte(&name, '.');
    jfr_add_text(stacks->chunk, jfr_get(stacks->chunk, method, "name"), &name);
    importer->style = is_java ? NAMES_FINAL : NAMES_SYMBOLS;
    return importer_name(importer, buffer_span(&name));
}

/* A Java method is one frame, whether it was interpreted, compiled or inlined at the time. */
static enum frame_kind kind_of(struct jfr_stacks *stacks, struct jfr_value frame)
{
    stacks->text.size = 0;
    jfr_add_text(stacks->chunk, jfr_get(stacks->chunk, frame, "type"), &stacks->text);
    struct span type = buffer_span(&stacks->text);
    if (span_equal(type, SPAN("Kernel")))
        return FRAME_KERNEL;
    bool is_native = span_equal(type, SPAN("C++")) || (stacks->has_native_frames && span_equal(type, SPAN("Native")));
    return is_native ? FRAME_NATIVE : FRAME_JIT;
}

static frame_id frame_of(struct jfr_stacks *stacks, struct jfr_value value)
{
    struct jfr_chunk *chunk = stacks->chunk;
    struct jfr_value method = jfr_get(chunk, value, "method");
    struct frame frame = {.kind = (uint8_t)kind_of(stacks, value)};
    uint64_t *name = map_slot(&stacks->names, method.offset);
    if (!*name)
        *name = name_method(stacks, method, frame.kind == FRAME_JIT);
    frame.name = (string_id)*name;
    /* The recording has lines but no files. A class's file is as a rule named after its outermost class. */
    frame.line = stacks->importer->frames->without_lines
                     ? 0
                     : importer_line((int32_t)jfr_integer(chunk, jfr_get(chunk, value, "lineNumber")));
    if (frame.line) {
        struct buffer *file = &stacks->text;
        file->size = 0;
        jfr_add_text(chunk, jfr_get(chunk, jfr_get(chunk, method, "type"), "name"), file);
        file->size = strcspn(buffer_text(file), "$");
        buffer_add(file, SPAN(".java"));
        frame.file = profile_add_string(stacks->importer->profile, buffer_span(file));
    }
    return profile_add_frame(stacks->importer->profile, &frame);
}

stack_id jfr_stack(struct jfr_stacks *stacks, stack_id root, struct jfr_value trace)
{
    struct jfr_chunk *chunk = stacks->chunk;
    uint64_t *made = map_slot(&stacks->made, (uint64_t)root << 32 | trace.offset);
    if (*made)
        return (stack_id)*made;
    if (jfr_integer(chunk, jfr_get(chunk, trace, "truncated")))
        root = importer_marker(stacks->importer, root, TRUNCATED_NAME);
    struct jfr_value item = jfr_get(chunk, trace, "frames");
    size_t count = jfr_enter_array(chunk, &item);
    ARRAY_RESERVE(&stacks->path, count);
    for (size_t i = count; i--; item = jfr_next_item(chunk, item))
        stacks->path.items[i] = frame_of(stacks, item);
    *made = count ? profile_add_path(stacks->importer->profile, root, stacks->path.items, count)
                  : importer_marker(stacks->importer, root, UNKNOWN_NAME);
    return (stack_id)*made;
}

stack_id jfr_stack_add_class(struct jfr_stacks *stacks, stack_id parent, const char *verb, struct jfr_value class)
{
    struct buffer *name = &stacks->importer->scratch;
    if (!class.type)
        return parent;
    name->size = 0;
    buffer_format(name, "[%s: ", verb);
    add_class_name(stacks, class, name);
    buffer_add_byte(name, ']');
    name_make_foldable(name, 0);
    return importer_marker(stacks->importer, parent, buffer_text(name));
}
