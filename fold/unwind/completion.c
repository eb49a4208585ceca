/* Another sample of the thread cannot supply the missing frames, however well the two overlap: in the millisecond
 * between them the program may have returned and come down again from another caller. So the frames are deduced from
 * the code, and other samples give only the place of the thread's base, which is main or the thread's own function.
 *
 *     main ---- 32 ----> walk <---+          A call is labelled with the size of the frame that makes it.
 *                          |      |          The copy ends in a frame of walk whose CFA is 32 + 200 * 1024 bytes
 *                          +-1024-+          below main's. Only one path has that length.
 *
 * A stack is completed if the base is the only function above it that can be called through a pointer, and if exactly
 * one path of calls has the right length. The one assumption is that the base itself is called through a pointer only
 * by the start-up code. */
#include "fold/unwind/completion.h"

#include <stdlib.h>

#include "fold/unwind/code_graph.h"

enum {
    MAX_START_UP_FRAMES = 6,
    MAX_FUNCTIONS_ABOVE = 512,
    MAX_PLACES = 1 << 20,
    MAX_DISTANCE = 1 << 30,
    /* Reading a large binary's code takes longer than folding most recordings. It is earned by the stacks that end in
     * it, while they are more than one for every 32 whole ones. */
    BYTES_READ_AT_ONCE = 2 << 20,
    BYTES_EARNED_PER_CUT_STACK = 32 << 10,
    BYTES_LOST_PER_WHOLE_STACK = 1 << 10,
};

struct caller {
    struct site *site;
    uint32_t function;
    uint32_t frame_size; /* 0 where it varies */
};

struct function {
    ARRAY(struct caller) callers; /* with those of the functions that jump to it */
    bool is_base;                 /* it is open, or an open function jumps to it */
};

struct program {
    struct binary *binary;
    struct sites *sites;
    uint64_t earned_bytes, whole_stacks; /* as of its last cut stack */
    struct code_graph graph;
    struct function **functions; /* as in the graph; NULL until that is read */
    struct map paths;            /* an enum paths for each place: a function and its distance below its base */
    struct map bases;            /* base_of + 1, by function */
    bool is_too_large;           /* no more paths are counted */
};

enum paths {
    PATHS_UNKNOWN,
    PATHS_NONE,
    PATHS_MANY,
    PATHS_ONE, /* and upwards: plus the index of its caller */
};

struct start_up {
    size_t count;
    struct site *sites[MAX_START_UP_FRAMES];
};

struct completion {
    ARRAY(struct program *) programs; /* by the binary's index */
    struct map start_ups;             /* the frames below a site, by start_up_key */
    uint64_t whole_stacks;
    struct arena arena;
};

struct completion *completion_create(void)
{
    return memory_alloc(1, sizeof(struct completion));
}

void completion_destroy(struct completion *completion)
{
    if (!completion)
        return;
    for (size_t i = 0; i < completion->programs.count; i++) {
        struct program *program = completion->programs.items[i];
        for (size_t k = 0; k < program->graph.functions.count; k++) {
            free(program->functions[k] ? program->functions[k]->callers.items : NULL);
            free(program->functions[k]);
        }
        free(program->functions);
        code_graph_deinit(&program->graph);
        map_deinit(&program->paths);
        map_deinit(&program->bases);
    }
    free(completion->programs.items);
    map_deinit(&completion->start_ups);
    arena_deinit(&completion->arena);
    free(completion);
}

static uint64_t code_size(const struct elf_file *file)
{
    uint64_t size = 0;
    for (size_t i = 0; i < file->segments.count; i++)
        size += file->segments.items[i].p_flags & PF_X ? file->segments.items[i].p_filesz : 0;
    return size;
}

static bool is_worth_reading(struct program *program, const struct elf_file *file, uint64_t whole_stacks)
{
    uint64_t lost = BYTES_LOST_PER_WHOLE_STACK * (whole_stacks - program->whole_stacks);
    program->earned_bytes -= lost < program->earned_bytes ? lost : program->earned_bytes;
    program->earned_bytes += BYTES_EARNED_PER_CUT_STACK;
    program->whole_stacks = whole_stacks;
    return code_size(file) <= BYTES_READ_AT_ONCE + program->earned_bytes;
}

/* NULL while its graph is not known. Go calls through tables of offsets, which the graph does not see. */
static struct program *program_of(const struct unwind_input *input, const struct site *site)
{
    struct completion *completion = input->completion;
    if (!sites_tracer(input->sites, site) || !input->sites->arch->decodes_addresses || binary_is_go(site->binary))
        return NULL;
    while (completion->programs.count <= site->binary->index)
        ARRAY_PUSH(&completion->programs, arena_alloc(&completion->arena, sizeof(struct program)));
    struct program *program = completion->programs.items[site->binary->index];
    if (!program->functions && is_worth_reading(program, site->binary->file, completion->whole_stacks)) {
        program->binary = site->binary;
        program->sites = input->sites;
        code_graph_init(&program->graph, site->binary, input->sites->arch);
        program->functions = memory_alloc(program->graph.functions.count, sizeof(struct function *));
    }
    return program->functions ? program : NULL;
}

/* From the stack pointer to the CFA; 0 where that varies. */
static uint32_t frame_size(struct sites *sites, struct site *site)
{
    const struct cfi_rule *rule = sites_rule(sites, site);
    int32_t size = rule && !rule->cfa_expression.count && rule->cfa_slot == SLOT_SP ? rule->cfa_offset : 0;
    const struct traced_rule *traced = size ? NULL : sites_trace(sites, site, TRACE_SINCE_ENTRY, false);
    if (traced && traced->caller[SLOT_SP].slot == SLOT_SP)
        size = traced->caller[SLOT_SP].addend;
    return size > 0 ? (uint32_t)size : 0;
}

static void add_caller(struct program *program, struct function *function, const struct code_graph_edge *edge)
{
    struct site *site = sites_in_binary(program->sites, program->binary, edge->offset);
    struct caller caller = {site, edge->from, frame_size(program->sites, site)};
    /* A function's edges come together. */
    for (size_t i = function->callers.count; i-- > 0 && function->callers.items[i].function == caller.function;) {
        const struct caller *known = &function->callers.items[i];
        if (known->frame_size == caller.frame_size &&
            symbolizer_looks_alike(program->sites->symbolizer, program->binary, known->site->offset, site->offset))
            return;
    }
    ARRAY_PUSH(&function->callers, caller);
}

/* A set of functions, in the order in which they were added. */
struct function_set {
    ARRAY(uint32_t) list;
    struct map members;
};

static void function_set_deinit(struct function_set *set)
{
    free(set->list.items);
    map_deinit(&set->members);
}

static void function_set_add(struct function_set *set, uint32_t index)
{
    if ((*map_slot(&set->members, index))++ == 0)
        ARRAY_PUSH(&set->list, index);
}

static struct function *function_of(struct program *program, uint32_t index)
{
    if (program->functions[index])
        return program->functions[index];
    struct function *function = program->functions[index] = memory_alloc(1, sizeof *function);
    const struct code_graph *graph = &program->graph;
    CLEANUP(function_set_deinit) struct function_set entered = {0};
    function_set_add(&entered, index);
    for (size_t i = 0; i < entered.list.count; i++) {
        function->is_base |= graph->functions.items[entered.list.items[i]].is_open;
        for (uint32_t at = graph->functions.items[entered.list.items[i]].first_edge; at;
             at = graph->edges.items[at].next) {
            if (graph->edges.items[at].offset)
                add_caller(program, function, &graph->edges.items[at]);
            else
                function_set_add(&entered, graph->edges.items[at].from);
        }
    }
    return function;
}

static uint32_t find_base(const struct code_graph *graph, uint32_t index)
{
    CLEANUP(function_set_deinit) struct function_set above = {0};
    uint32_t base = NO_FUNCTION;
    function_set_add(&above, index);
    for (size_t i = 0; i < above.list.count; i++) {
        const struct code_graph_function *function = &graph->functions.items[above.list.items[i]];
        if (above.list.count > MAX_FUNCTIONS_ABOVE || (function->is_open && base != NO_FUNCTION))
            return NO_FUNCTION;
        base = function->is_open ? above.list.items[i] : base;
        for (uint32_t at = function->first_edge; at; at = graph->edges.items[at].next)
            function_set_add(&above, graph->edges.items[at].from);
    }
    return base;
}

/* The only open function that can lead to this one, or NO_FUNCTION. */
static uint32_t base_of(struct program *program, uint32_t index)
{
    uint64_t known = map_get(&program->bases, index);
    if (!known)
        known = *map_slot(&program->bases, index) = (uint64_t)find_base(&program->graph, index) + 1;
    return (uint32_t)(known - 1);
}

static uint64_t place_of(uint32_t function, uint64_t distance)
{
    return (uint64_t)function << 32 | distance;
}

/* The paths to a place by those to its callers' places. If one of these is not known yet, that one is `*needed`. */
static uint64_t sum_paths(struct program *program, uint64_t place, uint64_t *needed)
{
    const struct function *function = function_of(program, (uint32_t)(place >> 32));
    uint32_t distance = (uint32_t)place;
    if (distance == 0)
        return function->is_base ? PATHS_ONE : PATHS_NONE;
    uint64_t sum = PATHS_NONE;
    for (size_t i = 0; i < function->callers.count; i++) {
        const struct caller *caller = &function->callers.items[i];
        if (caller->frame_size > distance)
            continue;
        *needed = place_of(caller->function, distance - caller->frame_size);
        uint64_t paths = caller->frame_size ? map_get(&program->paths, *needed) : PATHS_MANY;
        if (paths == PATHS_UNKNOWN || paths == PATHS_MANY)
            return paths;
        if (paths != PATHS_NONE && sum != PATHS_NONE)
            return PATHS_MANY;
        sum = paths == PATHS_NONE ? sum : PATHS_ONE + i;
    }
    return sum;
}

static uint64_t paths_to(struct program *program, uint64_t place)
{
    ARRAY(uint64_t) pending = {0};
    if (map_get(&program->paths, place) == PATHS_UNKNOWN)
        ARRAY_PUSH(&pending, place);
    while (pending.count) {
        uint64_t needed = 0, last = pending.items[pending.count - 1];
        if (program->paths.count + pending.count > MAX_PLACES) {
            program->is_too_large = true;
            break;
        }
        uint64_t paths = sum_paths(program, last, &needed);
        if (paths == PATHS_UNKNOWN) {
            ARRAY_PUSH(&pending, needed);
        } else {
            *map_slot(&program->paths, last) = paths;
            pending.count--;
        }
    }
    free(pending.items);
    return map_get(&program->paths, place);
}

/* Appends the only path whose length is `distance`. */
static bool add_path_of_length(struct program *program, uint32_t index, uint64_t distance, uint64_t cfa,
                               struct site_list *frames)
{
    uint64_t place = place_of(index, distance);
    if (distance > MAX_DISTANCE ||
        (program->is_too_large ? map_get(&program->paths, place) : paths_to(program, place)) < PATHS_ONE)
        return false;
    while (distance) {
        uint64_t choice = map_get(&program->paths, place_of(index, distance)) - PATHS_ONE;
        const struct caller *caller = &function_of(program, index)->callers.items[choice];
        ARRAY_PUSH(frames, (struct site_frame){caller->site, cfa});
        index = caller->function;
        distance -= caller->frame_size;
        cfa += caller->frame_size;
    }
    return true;
}

/* Appends the path where each function has one caller, so that no length need be known. */
static bool add_only_path(struct program *program, uint32_t index, struct site_list *frames)
{
    size_t count = frames->count;
    const struct function *function = function_of(program, index);
    while (!function->is_base && function->callers.count == 1 && frames->count - count < MAX_FUNCTIONS_ABOVE) {
        site_list_add(frames, function->callers.items[0].site);
        function = function_of(program, function->callers.items[0].function);
    }
    if (function->is_base && function->callers.count == 0)
        return true;
    frames->count = count;
    return false;
}

static bool is_main(struct program *program, uint32_t index)
{
    const struct symbol *symbol =
        symbol_table_find(binary_symbols(program->binary), program->graph.functions.items[index].address);
    return symbol && strcmp(symbol->name, "main") == 0;
}

bool completion_finish(const struct unwind_input *input, struct site_list *frames)
{
    struct site_frame last = frames->items[frames->count - 1];
    const struct stack_base *base = input->base;
    bool has_base = base->site && base->site->binary == last.site->binary;
    if (!last.site->binary || (base->site && !has_base))
        return false;
    struct program *program = program_of(input, last.site);
    uint32_t index = program ? code_graph_function_at(&program->graph, last.site->offset) : NO_FUNCTION;
    uint32_t open = index == NO_FUNCTION ? NO_FUNCTION : base_of(program, index);
    if (open == NO_FUNCTION)
        return false;
    /* The base may have jumped to the function that was seen in its place. */
    uint32_t seen = has_base ? code_graph_function_at(&program->graph, base->site->offset) : NO_FUNCTION;
    if (seen == NO_FUNCTION || base_of(program, seen) != open)
        return is_main(program, open) && add_only_path(program, index, frames);
    uint64_t size = frame_size(input->sites, last.site), cfa = last.sp + size;
    if (!add_only_path(program, index, frames) &&
        !(size && add_path_of_length(program, index, base->cfa - cfa, cfa, frames)))
        return false;
    ARRAY_PUSH(frames, (struct site_frame){base->caller, base->cfa});
    completion_add_start_up(input, frames);
    return true;
}

/* All programs share the C library, but each has its own _start. */
static uint64_t start_up_key(const struct site *caller, const struct site *callee)
{
    return (uintptr_t)caller ^ (uint64_t)callee->binary->index << 48;
}

/* The base is the first function that the start-up code calls through a pointer, after the call from the root. */
void completion_learn(const struct unwind_input *input, const struct site_list *frames, size_t first)
{
    const struct site_frame *root = &frames->items[frames->count - 1];
    size_t depth = 1, depths = frames->count - first - 1;
    input->completion->whole_stacks++;
    while (depth < depths && depth < MAX_START_UP_FRAMES && root[-(ptrdiff_t)depth].site->call == CALL_DIRECT)
        depth++;
    if (depth >= depths || !(root->site->rule && root->site->rule->is_root))
        return;
    const struct site_frame *caller = root - depth, *callee = caller - 1;
    if (caller->site->call != CALL_INDIRECT || !callee->site->binary)
        return;
    *input->base = (struct stack_base){callee->site, caller->site, caller->sp};
    uint64_t key = start_up_key(caller->site, callee->site);
    if (map_get(&input->completion->start_ups, key))
        return;
    struct start_up *start_up = arena_alloc(&input->completion->arena, sizeof *start_up);
    for (; start_up->count < depth; start_up->count++)
        start_up->sites[start_up->count] = caller[start_up->count + 1].site;
    *map_slot(&input->completion->start_ups, key) = (uintptr_t)start_up;
}

/* The first call that a program makes, from _start; NULL for a library. */
static struct site *entry_call(struct sites *sites, const struct site *in_program)
{
    struct binary *binary = in_program->binary;
    struct instruction instruction = {0};
    uint64_t at;
    if (!sites_tracer(sites, in_program) || !elf_file_offset_of(binary->file, binary->file->header.e_entry, &at))
        return NULL;
    while (instruction.flow <= FLOW_PADDING &&
           sites->arch->decode(span_after(binary->file->bytes, at), at, &instruction))
        at += instruction.size;
    struct site *site = instruction.flow == FLOW_CALL ? sites_in_binary(sites, binary, at - 1) : NULL;
    return site && sites_role(sites, site) == ROLE_ROOT ? site : NULL;
}

/* Where no whole stack has shown them: up the only callers to __libc_start_main, which _start calls. */
static void deduce_start_up(const struct unwind_input *input, struct site *site, const struct site *callee,
                            struct start_up *start_up)
{
    struct site *entry = entry_call(input->sites, callee);
    for (size_t count = 0; entry && count < MAX_START_UP_FRAMES; count++) {
        if (site_is_named(site, "__libc_start_main")) {
            start_up->sites[count] = entry;
            start_up->count = count + 1;
            return;
        }
        struct program *program = program_of(input, site);
        uint32_t index = program ? code_graph_function_at(&program->graph, site->offset) : NO_FUNCTION;
        const struct function *function = index == NO_FUNCTION ? NULL : function_of(program, index);
        if (!function || function->is_base || function->callers.count != 1)
            return;
        site = start_up->sites[count] = function->callers.items[0].site;
    }
}

void completion_add_start_up(const struct unwind_input *input, struct site_list *frames)
{
    struct site *last = frames->items[frames->count - 1].site, *callee = frames->items[frames->count - 2].site;
    if (!last->binary || !callee->binary)
        return;
    uint64_t key = start_up_key(last, callee);
    const struct start_up *known = (const struct start_up *)map_get(&input->completion->start_ups, key);
    if (!known) {
        struct start_up deduced = {0};
        deduce_start_up(input, last, callee, &deduced);
        if (deduced.count == 0)
            return;
        known = memcpy(arena_alloc(&input->completion->arena, sizeof deduced), &deduced, sizeof deduced);
        *map_slot(&input->completion->start_ups, key) = (uintptr_t)known;
    }
    for (size_t i = 0; i < known->count; i++)
        site_list_add(frames, known->sites[i]);
}
