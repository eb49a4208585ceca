#include "fold/symbols/late_names.h"

#include <stdlib.h>

#include "fold/symbols/naming.h"

#define AMBIGUOUS UINT64_MAX

/* Where a frame's code is. */
struct place {
    module_id module; /* 0 where that is not known */
    struct binary *binary;
    uint64_t offset;
    bool is_unnamed, is_exact;
};

struct late_naming {
    const struct profile *from;
    struct symbolizer *symbolizer;
    struct map modules_by_name;
    struct place *places;   /* by frame */
    struct naming *namings; /* by frame; NAMING_NAMED only for a new name */
    bool *stays_unnamed;    /* by module */
    size_t changed;
    bool has_lines, lacks_offsets;
    string_id ambiguous_name;
};

static void list_modules(struct late_naming *naming)
{
    const struct profile *from = naming->from;
    for (module_id id = 1; id < profile_module_count(from); id++) {
        const struct module *module = profile_module(from, id);
        if (!module->short_name)
            continue;
        uint64_t *slot = map_slot(&naming->modules_by_name, module->short_name);
        bool is_other = *slot == AMBIGUOUS || (*slot && profile_module(from, *slot)->build_id != module->build_id);
        *slot = is_other ? AMBIGUOUS : id;
    }
}

/* "[NAME+0xOFFSET]" */
static bool parse_unnamed(struct span text, struct span *name, uint64_t *offset)
{
    const char *plus = span_take(&text, SPAN("[")) ? memrchr(text.data, '+', text.size) : NULL;
    if (!plus)
        return false;
    *name = span_between(text.data, plus);
    text = span_after(text, name->size);
    return span_take(&text, SPAN("+0x")) && span_take_hex(&text, offset) && span_equal(text, SPAN("]"));
}

static struct place place_of(struct late_naming *naming, const struct frame *frame)
{
    const struct profile *from = naming->from;
    struct place place = {0};
    struct span name = SPAN("");
    if (frame->kind != FRAME_NATIVE && frame->kind != FRAME_INLINED)
        return place;
    place.is_unnamed = parse_unnamed(profile_string(from, frame->name), &name, &place.offset);
    place.is_exact = frame->has_address && profile_module(from, frame->module)->build_id;
    if (place.is_exact) {
        place.module = frame->module;
        place.offset = frame->address;
    } else if (place.is_unnamed) {
        string_id name_id = interner_find(&from->strings, name);
        uint64_t module = map_get(&naming->modules_by_name, name_id);
        if (module == AMBIGUOUS)
            naming->ambiguous_name = name_id;
        else if (profile_module(from, (module_id)module)->build_id)
            place.module = (module_id)module;
    }
    return place;
}

/* The file at hand may be laid out otherwise than the one that ran, as a debug file is, but its addresses agree. */
static void open_place(struct late_naming *naming, struct place *place)
{
    const struct module *module = profile_module(naming->from, place->module);
    struct binary_identity identity = {.path = profile_string(naming->from, module->path).data,
                                       .build_id = profile_string(naming->from, module->build_id).data};
    bool is_new;
    struct binary *binary = symbolizer_binary(naming->symbolizer, &identity, false, &is_new);
    symbolizer_use(naming->symbolizer, binary);
    const struct elf_file *file = binary->file ? binary->file : binary_debug_file(binary);
    uint64_t address = place->offset - module->code.offset + module->code.address;
    if (file && (!module->code.is_known || elf_file_offset_of(file, address, &place->offset))) {
        place->binary = binary;
        symbolizer_expect(naming->symbolizer, binary, place->offset);
    }
}

static const struct location *better_location(struct late_naming *naming, const struct place *place)
{
    if (!place->binary)
        return NULL;
    const struct location *location = symbolizer_locate(naming->symbolizer, place->binary, place->offset);
    bool is_better = place->is_unnamed || elf_file_has_debug(binary_debug_file(place->binary), "info");
    return location->is_named && is_better ? location : NULL;
}

static void map_frame(void *context, struct profile *into, const struct profile *from, frame_id id,
                      struct frame_list *out)
{
    struct late_naming *naming = context;
    const struct place *place = &naming->places[id];
    const struct location *location = better_location(naming, place);
    const struct frame *old = profile_frame(from, id);
    if (place->is_unnamed)
        naming->namings[id] = (struct naming){location ? NAMING_NAMED : NAMING_UNNAMED, place->binary};
    if (!location) {
        naming->stays_unnamed[place->module] |= place->is_unnamed;
        ARRAY_PUSH(out, profile_import_frame(into, from, old));
        return;
    }
    naming->changed++;
    naming->lacks_offsets |= !place->is_exact;
    /* The function's own frame brings the inlined ones back. */
    size_t count = old->kind == FRAME_INLINED ? 0 : place->is_exact ? location->count : 1;
    struct frame frame = {.module = profile_import_module(into, from, old->module),
                          .address = old->address,
                          .has_address = old->has_address};
    for (size_t i = 0; i < count; i++) {
        const struct source_frame *source = &location->frames[i];
        bool has_position = source->file && place->is_exact && naming->has_lines;
        frame.name = profile_add_string(into, span_of(source->name));
        frame.file = has_position ? profile_add_string(into, span_of(source->file)) : 0;
        frame.line = has_position ? source->line : 0;
        frame.kind = i ? FRAME_INLINED : FRAME_NATIVE;
        ARRAY_PUSH(out, profile_add_frame(into, &frame));
    }
}

static void count_names(const struct late_naming *naming, struct profile_facts *facts, struct advice *advice)
{
    struct profile_facts gained = {0};
    naming_count(naming->from, naming->namings, &gained, advice);
    uint64_t *counts = facts->counts, named = counts[COUNT_NAMED] + gained.counts[COUNT_NAMED];
    /* The samples of each stack are an estimate. */
    counts[COUNT_NAMED] = named < counts[COUNT_FRAMES] ? named : counts[COUNT_FRAMES];
}

static void warn(const struct late_naming *naming, const char *input_name, const struct diagnostics *diagnostics)
{
    const struct profile *from = naming->from;
    if (naming->ambiguous_name)
        diagnostics_warn(diagnostics,
                         "%s holds several builds of %s, which get no names; name profiles before merging them",
                         input_name, profile_string(from, naming->ambiguous_name).data);
    module_id unnamed = 0;
    for (module_id id = 1; id < profile_module_count(from); id++)
        if (naming->stays_unnamed[id] && !naming->changed && !unnamed)
            unnamed = id;
    if (unnamed)
        diagnostics_warn(diagnostics, "%s gains no names: no symbols were found for %s, whose build-id is %s",
                         input_name, profile_string(from, profile_module(from, unnamed)->path).data,
                         profile_string(from, profile_module(from, unnamed)->build_id).data);
    else if (!naming->changed && !naming->ambiguous_name)
        diagnostics_warn(diagnostics, "%s gains no names: it has no unnamed frames whose build-id it knows",
                         input_name);
    if (naming->lacks_offsets)
        diagnostics_note(
            diagnostics,
            "%s gains functions only; for inlined frames and lines, fold the recording with --instructions",
            input_name);
}

bool late_names_add(struct profile **profile, const char *input_name, const struct symbolizer_options *options,
                    struct advice *advice, const struct diagnostics *diagnostics)
{
    struct profile *from = *profile;
    size_t frame_count = profile_frame_count(from);
    struct symbolizer_options with_lines = *options;
    for (frame_id id = 1; id < frame_count; id++)
        with_lines.locator.lines |= profile_frame(from, id)->file != 0;
    struct late_naming naming = {.from = from,
                                 .symbolizer = symbolizer_create(&with_lines),
                                 .places = memory_alloc(frame_count, sizeof(struct place)),
                                 .namings = memory_alloc(frame_count, sizeof(struct naming)),
                                 .stays_unnamed = memory_alloc(profile_module_count(from), sizeof(bool)),
                                 .has_lines = with_lines.locator.lines};
    list_modules(&naming);
    for (frame_id id = 1; id < frame_count; id++) {
        naming.places[id] = place_of(&naming, profile_frame(from, id));
        if (naming.places[id].module)
            open_place(&naming, &naming.places[id]);
    }
    symbolizer_catch_up(naming.symbolizer);
    *profile = profile_map_frames(from, map_frame, &naming);
    count_names(&naming, &(*profile)->facts, advice);
    warn(&naming, input_name, diagnostics);
    symbolizer_destroy(naming.symbolizer);
    map_deinit(&naming.modules_by_name);
    free(naming.places);
    free(naming.namings);
    free(naming.stays_unnamed);
    profile_destroy(from);
    return naming.changed;
}
