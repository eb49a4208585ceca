#include "formats/codecs/pprof/locations.h"

#include <stdlib.h>

#include "formats/codecs/pprof/pprof.h"
#include "formats/reading/module_paths.h"

/* The model keeps offsets in files, so a mapping gets a made-up range of addresses, this far from the last. */
#define MAPPING_STRIDE ((uint64_t)1 << 36)

struct mapping_plan {
    uint64_t id, lowest_offset, highest_offset;
    uint64_t base; /* the address of offset 0 */
    bool used, has_addresses, has_lines, has_inlined;
};

struct location_plan {
    frame_id frame;
    uint32_t outer; /* the location without this innermost frame, or 0 */
    uint32_t depth;
    bool written;
};

struct stack_place {
    uint32_t location;
    stack_id caller; /* the stack above the location's real frame */
};

static struct mapping_plan *mapping_of(const struct pprof_locations *locations, const struct frame *frame)
{
    size_t kind = frame->kind == FRAME_INLINED ? FRAME_NATIVE : frame->kind;
    return &locations->mappings[frame->module ? frame->module : profile_module_count(locations->profile) + kind];
}

static void write_mapping(struct pprof_locations *locations, size_t index, uint64_t id)
{
    const struct profile *profile = locations->profile;
    struct mapping_plan *plan = &locations->mappings[index];
    /* A kernel's "offsets" may be whole addresses, which leave no room to move them. */
    bool movable = plan->highest_offset < MAPPING_STRIDE / 2;
    plan->id = id;
    plan->base = movable ? id * MAPPING_STRIDE : 0;
    struct code_start code = {0};
    if (movable && plan->has_addresses && index < profile_module_count(profile))
        code = profile_module(profile, (module_id)index)->code;
    if (!code.is_known || code.offset > plan->lowest_offset || code.address >= MAPPING_STRIDE / 2)
        code = (struct code_start){0};
    /* pprof places a file by the start of its code. An older one takes the program to be where its symbols say. */
    if (code.is_known && id == 1)
        plan->base = code.address - code.offset;

    Pprof__Mapping mapping = PPROF__MAPPING__INIT, *entry = &mapping;
    mapping.id = id;
    mapping.start = plan->base + code.offset;
    mapping.file_offset = code.offset;
    mapping.limit = movable ? plan->base + (plan->highest_offset | 0xfff) + 1 : UINT64_MAX;
    if (index < profile_module_count(profile)) {
        const struct module *module = profile_module(profile, (module_id)index);
        mapping.path_at = pprof_encoder_string(locations->encoder, profile_string(profile, module->path));
        mapping.build_id_at = pprof_encoder_string(locations->encoder, profile_string(profile, module->build_id));
    } else {
        const char *path = module_path_of_kind((enum frame_kind)(index - profile_module_count(profile)));
        mapping.path_at = pprof_encoder_string(locations->encoder, span_of(path));
    }
    /* This also keeps pprof from looking for the binary to name the addresses again. */
    mapping.has_functions = true;
    mapping.has_files = mapping.has_lines = plan->has_lines;
    mapping.has_inlined = plan->has_inlined;
    Pprof__Profile part = PPROF__PROFILE__INIT;
    part.n_mappings = 1;
    part.mappings = &entry;
    pprof_encoder_add(locations->encoder, &part);
}

static void write_mappings(struct pprof_locations *locations)
{
    const struct profile *profile = locations->profile;
    size_t count = profile_module_count(profile) + FRAME_KINDS;
    locations->mappings = memory_alloc(count, sizeof *locations->mappings);
    for (frame_id id = 1; id < profile_frame_count(profile); id++) {
        const struct frame *frame = profile_frame(profile, id);
        struct mapping_plan *plan = mapping_of(locations, frame);
        plan->used = true;
        plan->has_lines |= frame->line != 0;
        plan->has_inlined |= frame->kind == FRAME_INLINED;
        if (frame->has_address && (!plan->has_addresses || frame->address < plan->lowest_offset))
            plan->lowest_offset = frame->address;
        plan->has_addresses |= frame->has_address;
        if (frame->has_address && frame->address > plan->highest_offset)
            plan->highest_offset = frame->address;
    }
    /* pprof takes the first mapping for the program. */
    uint64_t written = 0;
    for (module_id id = 1; id < profile_module_count(profile) && !written; id++)
        if (locations->mappings[id].used &&
            module_path_is_program(profile_string(profile, profile_module(profile, id)->path)))
            write_mapping(locations, id, ++written);
    for (size_t index = 1; index < count; index++)
        if (locations->mappings[index].used && !locations->mappings[index].id)
            write_mapping(locations, index, ++written);
}

static void place_stacks(struct pprof_locations *locations)
{
    const struct profile *profile = locations->profile;
    CLEANUP(map_deinit) struct map known = {0};
    locations->places = memory_alloc(profile_stack_count(profile), sizeof *locations->places);
    ARRAY_PUSH(&locations->plans, (struct location_plan){0});
    for (stack_id id = 1; id < profile_stack_count(profile); id++) {
        struct stack stack = profile_stack(profile, id);
        struct stack_place above = locations->places[stack.parent];
        bool joins = profile_frame(profile, stack.frame)->kind == FRAME_INLINED && stack.parent != ROOT_STACK &&
                     locations->plans.items[above.location].depth < LIMIT_PPROF_INLINE_DEPTH;
        uint32_t outer = joins ? above.location : 0;
        uint64_t *location = map_slot(&known, (uint64_t)outer << 32 | stack.frame);
        if (!*location) {
            *location = locations->plans.count;
            struct location_plan plan = {stack.frame, outer, locations->plans.items[outer].depth + 1, false};
            ARRAY_PUSH(&locations->plans, plan);
        }
        locations->places[id] = (struct stack_place){(uint32_t)*location, joins ? above.caller : stack.parent};
    }
}

void pprof_locations_init(struct pprof_locations *locations, const struct profile *profile,
                          struct pprof_encoder *encoder)
{
    *locations = (struct pprof_locations){.profile = profile, .encoder = encoder};
    write_mappings(locations);
    place_stacks(locations);
}

void pprof_locations_deinit(struct pprof_locations *locations)
{
    free(locations->mappings);
    free(locations->places);
    free(locations->plans.items);
    free(locations->path.items);
    map_deinit(&locations->functions);
}

/* The symbol is left out: where it equals the name, pprof strips template arguments from the name. */
static uint64_t function_of(struct pprof_locations *locations, const struct frame *frame)
{
    uint64_t *id = map_slot(&locations->functions, (uint64_t)frame->name << 32 | frame->file);
    if (*id)
        return *id;
    Pprof__Function function = PPROF__FUNCTION__INIT, *entry = &function;
    function.id = *id = ++locations->function_count;
    function.name_at = pprof_encoder_string(locations->encoder, profile_string(locations->profile, frame->name));
    function.file_at = pprof_encoder_string(locations->encoder, profile_string(locations->profile, frame->file));
    Pprof__Profile part = PPROF__PROFILE__INIT;
    part.n_functions = 1;
    part.functions = &entry;
    pprof_encoder_add(locations->encoder, &part);
    return *id;
}

static void write_location(struct pprof_locations *locations, uint32_t id)
{
    Pprof__Location location = PPROF__LOCATION__INIT, *entry = &location;
    size_t depth = locations->plans.items[id].depth;
    Pprof__Line *lines = memory_alloc(depth, sizeof *lines);
    location.id = id;
    location.lines = memory_alloc(depth, sizeof(Pprof__Line *));
    for (uint32_t at = id; at; at = locations->plans.items[at].outer) {
        const struct frame *frame = profile_frame(locations->profile, locations->plans.items[at].frame);
        Pprof__Line *line = &lines[location.n_lines];
        pprof__line__init(line);
        line->function_id = function_of(locations, frame);
        line->line = frame->line;
        location.lines[location.n_lines++] = line;
        /* The real frame comes last, and decides. */
        const struct mapping_plan *mapping = mapping_of(locations, frame);
        location.mapping_id = mapping->id;
        location.address = frame->has_address ? mapping->base + frame->address : 0;
    }
    Pprof__Profile part = PPROF__PROFILE__INIT;
    part.n_locations = 1;
    part.locations = &entry;
    pprof_encoder_add(locations->encoder, &part);
    locations->plans.items[id].written = true;
    free(location.lines);
    free(lines);
}

uint64_t *pprof_locations_of(struct pprof_locations *locations, stack_id stack, size_t *count)
{
    locations->path.count = 0;
    for (; stack != ROOT_STACK; stack = locations->places[stack].caller) {
        uint32_t location = locations->places[stack].location;
        if (!locations->plans.items[location].written)
            write_location(locations, location);
        ARRAY_PUSH(&locations->path, location);
    }
    *count = locations->path.count;
    return locations->path.items;
}
