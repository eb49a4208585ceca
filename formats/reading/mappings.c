#include "formats/reading/mappings.h"

#include <ctype.h>
#include <stdlib.h>

#include "formats/core/bisect.h"
#include "formats/core/map.h"
#include "formats/core/text/words.h"
#include "formats/reading/module_paths.h"

/* Lines such as "build=/path" define what "$build" stands for in later paths. */
struct texts {
    struct interner all;
    struct map variables; /* name -> value, both as ids of `all` */
};

static bool take_address(struct span *rest, uint64_t *address)
{
    span_take(rest, SPAN("0x"));
    return span_take_hex(rest, address);
}

static bool parse_mapping(struct span line, struct mapping *mapping, struct span *path)
{
    if (!take_address(&line, &mapping->start) || !span_take(&line, SPAN("-")) || !take_address(&line, &mapping->limit))
        return false;
    if (span_take(&line, SPAN(":"))) {
        *path = take_word(&line);
        struct span offset = take_word(&line);
        return !span_take(&offset, SPAN("(@")) || take_address(&offset, &mapping->file_offset);
    }
    struct span permissions = take_word(&line), offset = take_word(&line);
    take_word(&line); /* device */
    take_word(&line); /* inode */
    *path = span_trim(line);
    return span_find(permissions, SPAN("x")) && take_address(&offset, &mapping->file_offset);
}

static uint32_t add_path(struct texts *texts, struct span path, struct buffer *scratch)
{
    if (!span_starts_with(path, SPAN("$")))
        return interner_add(&texts->all, path);
    size_t end = 1;
    while (end < path.size && (isalnum((unsigned char)path.data[end]) || path.data[end] == '_'))
        end++;
    uint32_t name = interner_find(&texts->all, span_after(span_head(path, end), 1));
    uint32_t value = name ? (uint32_t)map_get(&texts->variables, name) : 0;
    scratch->size = 0;
    buffer_add(scratch, interner_text(&texts->all, value));
    buffer_add(scratch, value ? span_after(path, end) : path);
    return interner_add(&texts->all, buffer_span(scratch));
}

/* Until add_modules, a mapping's `module` is the id of its path in `texts`. */
static bool read_lines(struct mappings *mappings, struct texts *texts, struct importer *importer)
{
    struct span line, path, name;
    for (bool ended; importer_next_line(importer, &line, &ended);) {
        if (!ended && span_trim(line).size)
            importer_warn_cut(importer, "its last mappings may be missing");
        line = span_head(span_trim(line), IMPORTED_PATH_BYTES);
        struct mapping mapping = {0};
        if (parse_mapping(line, &mapping, &path)) {
            mapping.module = add_path(texts, path, &importer->scratch);
            if (mapping.module)
                ARRAY_PUSH(mappings, mapping);
        } else if (span_take_field(&line, '=', &name) && line.size) {
            uint32_t value = interner_add(&texts->all, line);
            *map_slot(&texts->variables, interner_add(&texts->all, name)) = value;
        }
        if (!importer_may_hold(importer, mappings->count + texts->variables.count, "mappings"))
            return false;
    }
    return true;
}

static void add_modules(struct mappings *mappings, const struct texts *texts, struct profile *profile)
{
    for (size_t i = 0; i < mappings->count; i++) {
        struct span path = interner_text(&texts->all, mappings->items[i].module);
        if (module_path_is_program(path)) {
            profile_add_module(profile, path, SPAN(""));
            facts_set_command(&profile->facts, span_basename(path));
            break;
        }
    }
    for (size_t i = 0; i < mappings->count; i++) {
        struct mapping *mapping = &mappings->items[i];
        mapping->module = profile_add_module(profile, interner_text(&texts->all, mapping->module), SPAN(""));
    }
}

static int compare_starts(const void *a, const void *b)
{
    const struct mapping *left = a, *right = b;
    return left->start != right->start ? COMPARE(left->start, right->start) : COMPARE(left->module, right->module);
}

bool mappings_read(struct mappings *mappings, struct importer *importer)
{
    struct texts texts = {0};
    *mappings = (struct mappings){0};
    bool read = read_lines(mappings, &texts, importer);
    if (read && interner_count(&texts.all) > 1) {
        add_modules(mappings, &texts, importer->profile);
        memory_sort(mappings->items, mappings->count, sizeof *mappings->items, compare_starts);
    }
    interner_deinit(&texts.all);
    map_deinit(&texts.variables);
    return read;
}

void mappings_deinit(struct mappings *mappings)
{
    free(mappings->items);
}

frame_id mappings_add_frame(const struct mappings *mappings, struct profile *profile, uint64_t address)
{
    struct frame frame = {.address = address, .has_address = true, .lookup = LOOKUP_NAME};
    size_t low = BISECT(mappings->count, i, mappings->items[i].start <= address);
    if (low && address < mappings->items[low - 1].limit) {
        const struct mapping *mapping = &mappings->items[low - 1];
        frame.module = mapping->module;
        frame.address = address - mapping->start + mapping->file_offset;
    }
    return profile_add_frame(profile, &frame);
}
