#include "fold/symbols/locator.h"

#include <stdlib.h>

#include "formats/core/names/name.h"
#include "formats/model/profile.h"

void locator_init(struct locator *locator, struct binary *binary, struct locator_options options)
{
    *locator = (struct locator){.binary = binary, .options = options};
}

void locator_deinit(struct locator *locator)
{
    debug_info_destroy(locator->debug_info);
    map_deinit(&locator->locations);
    map_deinit(&locator->names);
    arena_deinit(&locator->arena);
    free(locator->frames.items);
    buffer_deinit(&locator->text);
}

static const char *clean(struct locator *locator, const char *raw)
{
    if (!raw)
        return UNKNOWN_NAME;
    uint64_t *slot = map_slot(&locator->names, (uintptr_t)raw);
    if (*slot)
        return (const char *)*slot;
    struct span name = span_of(raw);
    bool is_jit = locator->binary->identity.kind == BINARY_JIT, is_stub = !is_jit && span_ends_with(name, SPAN("@plt"));
    /* A symbol's version is cut off, as in "memcpy@@GLIBC_2.14". In Go, '@' can be part of a module's path. */
    if (is_stub || (!is_jit && !binary_is_go(locator->binary) && raw[0] != '@'))
        name.size = strcspn(raw, "@");
    locator->text.size = 0;
    name_clean(&locator->text, name,
               (locator->options.keep_mangled ? NAME_KEEP_MANGLED : 0) | (is_jit ? NAME_FROM_JIT : 0));
    if (is_stub)
        buffer_add(&locator->text, SPAN("@plt"));
    *slot = (uintptr_t)(locator->text.size ? arena_copy(&locator->arena, buffer_span(&locator->text)) : UNKNOWN_NAME);
    return (const char *)*slot;
}

/* "[libz.so.1+0x5a10]": the function's start where that is known, else the instruction itself, since one name for all
 * of a file would look like one function. */
static const char *name_after_binary(struct locator *locator, uint64_t offset)
{
    struct binary *binary = locator->binary;
    if (binary->identity.kind == BINARY_JIT)
        return "[jit]";
    struct span name = span_of(binary_short_name(binary));
    if (span_ends_with(name, SPAN("]")) && span_take(&name, SPAN("[")))
        name.size--;
    locator->text.size = 0;
    buffer_format(&locator->text, "[%.*s", SPAN_ARGS(name));
    uint64_t start;
    if (binary->identity.kind == BINARY_FILE)
        buffer_format(&locator->text, "+0x%jx",
                      (uintmax_t)(binary_function_start(binary, offset, &start) ? start : offset));
    buffer_add_byte(&locator->text, ']');
    return arena_copy(&locator->arena, buffer_span(&locator->text));
}

static void find_source(struct locator *locator, uint64_t offset, bool with_name)
{
    struct binary *binary = locator->binary;
    uint64_t address;
    if (!binary_address_at(binary, offset, &address))
        return;
    if (!locator->has_tried_debug_info)
        locator->debug_info = debug_info_create(binary_debug_file(binary), binary->search, locator->options.lines);
    locator->has_tried_debug_info = true;
    if (locator->debug_info)
        debug_info_find(locator->debug_info, address, with_name, &locator->frames);
}

static const struct location *locate(struct locator *locator, uint64_t offset)
{
    const struct symbol *symbol = binary_symbol_at(locator->binary, offset);
    struct source_frames *frames = &locator->frames;
    frames->count = 0;
    if (locator->options.inlined || locator->options.lines || !symbol)
        find_source(locator, offset, !symbol);
    if (frames->count == 0)
        ARRAY_PUSH(frames, (struct source_frame){0});
    if (symbol)
        frames->items[0].name = symbol->name;
    size_t count = locator->options.inlined ? frames->count : 1;
    struct location *location = arena_alloc(&locator->arena, sizeof *location + count * sizeof *frames->items);
    location->is_named = frames->items[0].name;
    location->count = count;
    for (size_t i = 0; i < count; i++) {
        location->frames[i] = frames->items[i];
        location->frames[i].name =
            i || location->is_named ? clean(locator, frames->items[i].name) : name_after_binary(locator, offset);
    }
    return location;
}

const struct location *locator_find(struct locator *locator, uint64_t offset)
{
    const struct location *location = (const struct location *)map_get(&locator->locations, offset);
    if (!location) {
        location = locate(locator, offset);
        *map_slot(&locator->locations, offset) = (uintptr_t)location;
    }
    return location;
}
