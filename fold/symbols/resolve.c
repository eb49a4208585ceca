#include "fold/symbols/resolve.h"

#include <stdlib.h>

#include "fold/symbols/name_index.h"
#include "fold/symbols/naming.h"
#include "formats/core/text/words.h"

struct resolution {
    struct symbolizer *symbolizer;
    struct binary **binaries;   /* by module */
    struct name_index *indexes; /* by module */
    struct naming *namings;     /* by frame */
    struct inline_style style;
    size_t sought, placed; /* of the frames with LOOKUP_INLINED whose files were found */
};

bool resolve_is_needed(const struct profile *profile)
{
    for (frame_id id = 1; id < profile_frame_count(profile); id++)
        if (profile_frame(profile, id)->lookup != LOOKUP_NONE)
            return true;
    return false;
}

static bool is_named_at(struct resolution *resolution, struct binary *binary, uint64_t offset, struct span name)
{
    const struct location *location = symbolizer_locate(resolution->symbolizer, binary, offset);
    /* What may be left is a template function's return type. */
    return location->is_named && take_suffix(&name, span_of(location->frames[0].name)) &&
           (name.size == 0 || span_ends_with(name, SPAN(" ")));
}

/* By its version, perf prints an offset in the file, the file's own address or the process's. The name tells which, and
 * that the file is right. */
static bool place(struct resolution *resolution, const struct frame *frame, struct span name, uint64_t *offset)
{
    struct binary *binary = resolution->binaries[frame->module];
    *offset = frame->address;
    if (is_named_at(resolution, binary, *offset, name) ||
        (elf_file_offset_of(binary->file, frame->address, offset) && is_named_at(resolution, binary, *offset, name)))
        return true;
    if (!frame->byte_of_function)
        return false;
    uint64_t distance = frame->byte_of_function - 1;
    uint64_t start = name_index_find(&resolution->indexes[frame->module], binary, name, frame->address - distance);
    return start && elf_file_offset_of(binary->file, start + distance, offset) &&
           is_named_at(resolution, binary, *offset, name);
}

static bool add_inlined(struct resolution *resolution, struct profile *into, const struct profile *from,
                        const struct frame *frame, struct frame_list *out)
{
    struct binary *binary = resolution->binaries[frame->module];
    if (!binary || !binary->file)
        return false;
    resolution->sought++;
    uint64_t offset;
    if (!place(resolution, frame, text_before(profile_string(from, frame->name), SPAN("@@")), &offset))
        return false;
    resolution->placed++;
    size_t first = out->count;
    symbolizer_add_frames(resolution->symbolizer, binary, offset, into, out);
    CLEANUP(buffer_deinit) struct buffer text = {0};
    for (size_t i = first; i < out->count; i++) {
        struct frame found = *profile_frame(into, out->items[i]);
        text.size = 0;
        buffer_add(&text, profile_string(into, found.name));
        if (found.file && resolution->style.positions)
            buffer_format(&text, ":%.*s:%u", SPAN_ARGS(span_basename(profile_string(into, found.file))), found.line);
        found.name = profile_add_string(into, buffer_span(&text));
        found.kind = i > first && resolution->style.marks ? FRAME_INLINED : frame->kind;
        out->items[i] = profile_add_frame(into, &found);
    }
    return true;
}

/* A frame without a module has an address of the process, which only --binary can place. */
static bool offset_of(const struct frame *frame, struct binary *binary, uint64_t *offset)
{
    *offset = frame->address;
    if (!binary || (frame->module && frame->lookup != LOOKUP_NAME_IN_IMAGE))
        return binary;
    binary_open(binary);
    if (frame->module) {
        if (binary->file && binary->file->segments.count)
            elf_file_offset_of(binary->file, binary->file->segments.items[0].p_vaddr + frame->address, offset);
        return true;
    }
    return binary->file && elf_file_offset_of(binary->file, frame->address, offset);
}

static struct binary *binary_of(struct resolution *resolution, const struct profile *profile, const struct frame *frame,
                                const char *program, int64_t profile_time)
{
    struct binary **binary = &resolution->binaries[frame->module];
    const struct module *module = profile_module(profile, frame->module);
    struct binary_identity identity = {.path = frame->module ? profile_string(profile, module->path).data : program,
                                       .build_id = profile_string(profile, module->build_id).data,
                                       .profile_time = profile_time};
    bool is_new;
    if (!*binary && identity.path)
        *binary = symbolizer_binary(resolution->symbolizer, &identity, frame->module <= 1 && frame_lacks_name(frame),
                                    &is_new);
    return *binary;
}

static void map_frame(void *context, struct profile *into, const struct profile *from, frame_id id,
                      struct frame_list *out)
{
    struct resolution *resolution = context;
    struct frame frame = *profile_frame(from, id);
    struct binary *binary = resolution->binaries[frame.module];
    bool lacks_name = frame_lacks_name(&frame);
    uint64_t offset;
    if (lacks_name && offset_of(&frame, binary, &offset)) {
        bool named = symbolizer_add_frames(resolution->symbolizer, binary, offset, into, out);
        resolution->namings[id] = (struct naming){named ? NAMING_NAMED : NAMING_UNNAMED, binary};
        return;
    }
    resolution->namings[id].outcome = lacks_name ? NAMING_UNNAMED : NAMING_NAMED;
    if (lacks_name) {
        /* With no module to tell them apart by, the address is all that keeps such frames from looking like one. */
        char name[40];
        snprintf(name, sizeof name, "[unknown <%jx>]", (uintmax_t)frame.address);
        ARRAY_PUSH(out, profile_add_named(into, span_of(name), FRAME_NATIVE));
    } else if (frame.lookup == LOOKUP_NONE || !add_inlined(resolution, into, from, &frame, out)) {
        frame.lookup = LOOKUP_NONE;
        frame.byte_of_function = 0;
        ARRAY_PUSH(out, profile_import_frame(into, from, &frame));
    }
}

bool resolve_frames(struct profile **profile, const struct input *input, const struct symbolizer_options *options,
                    struct inline_style style, struct advice *advice, const struct diagnostics *diagnostics)
{
    struct profile *from = *profile;
    struct resolution resolution = {
        .symbolizer = symbolizer_create(options),
        .binaries = memory_alloc(profile_module_count(from), sizeof(struct binary *)),
        .indexes = memory_alloc(profile_module_count(from), sizeof(struct name_index)),
        .namings = memory_alloc(profile_frame_count(from), sizeof(struct naming)),
        .style = style,
    };
    bool lacked_names = false;
    for (frame_id id = 1; id < profile_frame_count(from); id++) {
        const struct frame *frame = profile_frame(from, id);
        lacked_names |= frame_lacks_name(frame);
        uint64_t offset;
        struct binary *binary = frame->lookup == LOOKUP_NONE
                                    ? NULL
                                    : binary_of(&resolution, from, frame, options->program, input_modified(input));
        if (offset_of(frame, binary, &offset))
            symbolizer_expect(resolution.symbolizer, binary, offset);
    }
    symbolizer_catch_up(resolution.symbolizer);
    *profile = profile_create();
    (*profile)->facts = from->facts;
    stack_id *targets = profile_import_stacks(*profile, from, map_frame, &resolution);
    profile_import_weights(*profile, from, targets);
    if (lacked_names)
        naming_count(from, resolution.namings, &(*profile)->facts, advice);
    symbolizer_warn(resolution.symbolizer, input_name(input), diagnostics);
    if (resolution.sought && !resolution.placed)
        diagnostics_warn(diagnostics,
                         "%s: --inline found none of the frames in their files; give fold the perf.data itself",
                         input_name(input));
    for (module_id id = 0; id < profile_module_count(from); id++)
        name_index_deinit(&resolution.indexes[id]);
    free(resolution.indexes);
    symbolizer_destroy(resolution.symbolizer);
    free(targets);
    free(resolution.binaries);
    free(resolution.namings);
    profile_destroy(from);
    return lacked_names;
}
