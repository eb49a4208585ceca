/* The code is run on symbols in place of numbers. Each register starts as itself, and each instruction turns the
 * registers into new expressions of those first values. A call is passed over, since it returns with the stack as it
 * was.
 *
 *                        since the entry               until the return
 *     f:  push %rbx      sp = SP - 8
 *         sub $32,%rsp   sp = SP - 40
 *         call g    <--  the return address is at sp + 40
 *         add $32,%rsp                                 sp = SP + 32
 *         pop %rbx                                     sp = SP + 40, rbx = memory[SP + 32]
 *         ret                                          the return address is at SP + 40
 *
 * The first way needs to know where the function starts, and the second needs it to return. */
#include "fold/unwind/trace.h"

#include <stdlib.h>

enum {
    MAX_FUNCTION_STEPS = 1 << 16,
    MAX_RETURN_STEPS = 1 << 12,
    MAX_PROLOGUE_DISTANCE = 1 << 13,
    MAX_PROLOGUES = 4,
    PROLOGUE_STEPS = 4,
};

#define UNKNOWN ((struct traced_value){.slot = SLOT_NONE})

struct state {
    struct traced_value values[ARCH_MAX_REGISTERS];
    struct traced_value saved_at[ARCH_MAX_REGISTERS]; /* the address at which a register's first value was stored */
};

struct path {
    uint64_t offset;
    const struct state *state;
    struct traced_value call_sp; /* the stack pointer at the latest call */
    bool is_guess;               /* it does not change a state that is known already */
};

/* What follows a call is put off, because the call may never return, and what follows is then other code. */
struct paths {
    ARRAY(struct path) now, later;
    size_t later_taken;
};

static void paths_deinit(struct paths *paths)
{
    free(paths->now.items);
    free(paths->later.items);
}

static bool paths_take(struct paths *paths, struct path *path)
{
    if (paths->now.count)
        *path = paths->now.items[--paths->now.count];
    else if (paths->later_taken < paths->later.count)
        *path = paths->later.items[paths->later_taken++];
    else
        return false;
    return true;
}

void tracer_deinit(struct tracer *tracer)
{
    for (size_t i = 0; i < tracer->functions.count; i++) {
        map_deinit(&tracer->functions.items[i]->states);
        free(tracer->functions.items[i]);
    }
    free(tracer->functions.items);
    map_deinit(&tracer->by_entry);
    interner_deinit(&tracer->kept);
}

static bool same(struct traced_value a, struct traced_value b)
{
    return a.slot == b.slot && a.is_loaded == b.is_loaded && a.offset == b.offset && a.addend == b.addend;
}

static struct traced_value itself(unsigned slot)
{
    return (struct traced_value){.slot = (uint16_t)slot};
}

static struct traced_value plus(struct traced_value value, int64_t addend)
{
    return value.slot == SLOT_NONE || __builtin_add_overflow(value.addend, addend, &value.addend) ? UNKNOWN : value;
}

static struct traced_value loaded_from(struct traced_value address)
{
    return address.slot == SLOT_NONE || address.is_loaded
               ? UNKNOWN
               : (struct traced_value){address.slot, true, address.addend, 0};
}

static bool is_in_stack(struct traced_value value)
{
    return value.slot == SLOT_SP && !value.is_loaded;
}

static const struct state *first_state(struct interner *kept)
{
    struct state state;
    for (unsigned slot = 0; slot < ARCH_MAX_REGISTERS; slot++) {
        state.values[slot] = itself(slot);
        state.saved_at[slot] = UNKNOWN;
    }
    return interner_keep_struct(kept, &state, sizeof state);
}

static struct traced_value load(const struct state *state, struct traced_value address)
{
    for (unsigned slot = 0; address.slot != SLOT_NONE && slot < ARCH_MAX_REGISTERS; slot++)
        if (same(state->saved_at[slot], address))
            return itself(slot);
    /* What lies below the first stack pointer has been written since. */
    return is_in_stack(address) && address.addend < 0 ? UNKNOWN : loaded_from(address);
}

static void apply_move(struct state *state, struct move move)
{
    struct traced_value from = move.from == SLOT_NONE ? UNKNOWN : state->values[move.from];
    if (move.kind == MOVE_COPY) {
        state->values[move.to] = plus(from, move.offset);
    } else if (move.kind == MOVE_LOAD) {
        state->values[move.to] = load(state, plus(from, move.offset));
    } else {
        struct traced_value address = plus(state->values[move.to], move.offset);
        for (unsigned slot = 0; is_in_stack(address) && slot < ARCH_MAX_REGISTERS; slot++) {
            if (same(from, itself(slot)) && state->saved_at[slot].slot == SLOT_NONE)
                state->saved_at[slot] = address;
            else if (!same(from, itself(slot)) && same(state->saved_at[slot], address))
                state->saved_at[slot] = UNKNOWN;
        }
    }
}

static struct state state_after(const struct arch *arch, const struct state *before,
                                const struct instruction *instruction)
{
    struct state state = *before;
    for (size_t i = 0; i < instruction->move_count; i++)
        apply_move(&state, instruction->moves[i]);
    for (size_t slot = arch->kept_register_count; instruction->flow == FLOW_CALL && slot < ARCH_MAX_REGISTERS; slot++)
        state.values[slot] = UNKNOWN;
    return state;
}

static bool decode(const struct tracer *tracer, uint64_t offset, struct instruction *instruction)
{
    struct span code = tracer->binary ? tracer->binary->file->bytes : tracer->function;
    return tracer->arch->decode(span_after(code, offset), offset, instruction);
}

static bool function_start(const struct tracer *tracer, uint64_t offset, uint64_t *start)
{
    *start = 0;
    return tracer->binary ? binary_function_start(tracer->binary, offset, start) : offset < tracer->function.size;
}

/* Whether the call that ends at `offset` is the last instruction of its function. */
static bool ends_function(const struct tracer *tracer, uint64_t offset)
{
    uint64_t start, next_start;
    return function_start(tracer, offset - 1, &start) &&
           (!function_start(tracer, offset, &next_start) || next_start != start);
}

/* `path` has the state after the instruction. */
static void add_successors(const struct tracer *tracer, struct paths *paths, struct path path,
                           const struct instruction *instruction)
{
    enum flow flow = instruction->flow;
    struct path taken = path;
    taken.offset = instruction->target;
    path.offset += instruction->size;
    if ((flow == FLOW_BRANCH || flow == FLOW_JUMP) && instruction->is_direct)
        ARRAY_PUSH(&paths->now, taken);
    if (flow == FLOW_NEXT || flow == FLOW_PADDING || flow == FLOW_BRANCH)
        ARRAY_PUSH(&paths->now, path);
    path.call_sp = path.state->values[SLOT_SP];
    if (flow == FLOW_CALL && !ends_function(tracer, path.offset))
        ARRAY_PUSH(&paths->later, path);
}

/* The rule where `state` has the registers as they were at the function's entry. */
static const struct traced_rule *rule_at_entry(struct tracer *tracer, const struct state *state, bool is_sure)
{
    const struct arch *arch = tracer->arch;
    struct traced_rule rule = {.is_sure = is_sure};
    for (size_t slot = 0; slot < ARCH_MAX_REGISTERS; slot++)
        rule.caller[slot] = slot < arch->kept_register_count ? state->values[slot] : UNKNOWN;
    bool is_pushed = arch->link_slot == SLOT_NONE;
    rule.caller[SLOT_PC] = is_pushed ? state->values[SLOT_SP] : state->values[arch->link_slot];
    rule.caller[SLOT_SP] = plus(state->values[SLOT_SP], is_pushed ? arch->word_size : 0);
    return rule.caller[SLOT_PC].slot == SLOT_NONE || rule.caller[SLOT_SP].slot == SLOT_NONE
               ? NULL
               : interner_keep_struct(&tracer->kept, &rule, sizeof rule);
}

/* Since the entry, only addresses in the stack and the callers' registers matter. Fewer states are then distinct. */
static const struct state *keep_state(struct tracer *tracer, struct state state)
{
    for (unsigned slot = 0; slot < ARCH_MAX_REGISTERS; slot++) {
        bool is_kept = slot < tracer->arch->kept_register_count || slot == tracer->arch->link_slot;
        if (!is_in_stack(state.values[slot]) && !(is_kept && same(state.values[slot], itself(slot))))
            state.values[slot] = UNKNOWN;
        if (!is_kept)
            state.saved_at[slot] = UNKNOWN;
    }
    return interner_keep_struct(&tracer->kept, &state, sizeof state);
}

/* What holds on both ways to an instruction. */
static const struct state *join(struct tracer *tracer, const struct state *known, const struct state *other)
{
    struct state state = *known;
    for (size_t slot = 0; slot < ARCH_MAX_REGISTERS; slot++) {
        if (!same(state.values[slot], other->values[slot]))
            state.values[slot] = UNKNOWN;
        if (!same(state.saved_at[slot], other->saved_at[slot]))
            state.saved_at[slot] = UNKNOWN;
    }
    return interner_keep_struct(&tracer->kept, &state, sizeof state);
}

/* The cases of a switch are reached through a table. They are the function's code that nothing else reaches. */
static void add_cases(const struct tracer *tracer, const struct traced_function *function, struct paths *paths,
                      struct path jump)
{
    uint64_t entry, start;
    struct instruction instruction;
    if (!function_start(tracer, jump.offset, &entry))
        return;
    bool follows_exit = false;
    for (uint64_t at = entry; at - entry < MAX_FUNCTION_STEPS && decode(tracer, at, &instruction);
         at += instruction.size) {
        if (instruction.flow == FLOW_PADDING)
            continue;
        if (follows_exit && !(function_start(tracer, at, &start) && start == entry))
            return;
        if (follows_exit && !map_get(&function->states, at))
            ARRAY_PUSH(&paths->later, (struct path){at, jump.state, UNKNOWN, .is_guess = true});
        follows_exit = instruction.flow >= FLOW_JUMP;
    }
}

/* Returns the last jump that may be a switch, if there is one. */
static struct path follow_paths(struct tracer *tracer, struct traced_function *function, struct paths *paths)
{
    struct path path, jump = {0};
    for (size_t steps = 0; paths_take(paths, &path); steps++) {
        const struct state *known = (const struct state *)map_get(&function->states, path.offset);
        bool is_misled = known && !same(path.call_sp, UNKNOWN) && !same(known->values[SLOT_SP], path.call_sp);
        if (known && (known == path.state || path.is_guess || is_misled ||
                      known == (path.state = join(tracer, known, path.state))))
            continue;
        struct instruction instruction;
        if (steps > MAX_FUNCTION_STEPS || !decode(tracer, path.offset, &instruction)) {
            function->is_open = true;
            continue;
        }
        *map_slot(&function->states, path.offset) = (uintptr_t)path.state;
        if (instruction.move_count || instruction.flow == FLOW_CALL)
            path.state = keep_state(tracer, state_after(tracer->arch, path.state, &instruction));
        struct traced_value sp = path.state->values[SLOT_SP];
        if (instruction.flow == FLOW_CALL)
            *map_slot(&function->states, path.offset + instruction.size - 1) = (uintptr_t)path.state;
        if (instruction.flow == FLOW_JUMP && !instruction.is_direct) {
            function->is_open = true;
            jump = same(sp, itself(SLOT_SP)) ? jump : path;
        }
        function->returns |= instruction.flow == FLOW_RETURN;
        function->is_contradictory |= instruction.flow == FLOW_RETURN && !path.is_guess && is_in_stack(sp) && sp.addend;
        path.call_sp = instruction.flow == FLOW_PADDING ? path.call_sp : UNKNOWN;
        add_successors(tracer, paths, path, &instruction);
    }
    return jump;
}

const struct traced_function *tracer_function(struct tracer *tracer, uint64_t entry)
{
    struct traced_function *function = (struct traced_function *)map_get(&tracer->by_entry, entry);
    if (function)
        return function;
    function = memory_alloc(1, sizeof *function);
    ARRAY_PUSH(&tracer->functions, function);
    *map_slot(&tracer->by_entry, entry) = (uintptr_t)function;
    CLEANUP(paths_deinit) struct paths paths = {0};
    ARRAY_PUSH(&paths.now, (struct path){entry, first_state(&tracer->kept), UNKNOWN, false});
    struct path jump = follow_paths(tracer, function, &paths);
    if (jump.state) {
        add_cases(tracer, function, &paths, jump);
        follow_paths(tracer, function, &paths);
    }
    return function;
}

static const struct traced_rule *rule_since(struct tracer *tracer, const struct traced_function *function,
                                            uint64_t offset, bool is_sure)
{
    const struct state *state = (const struct state *)map_get(&function->states, offset);
    unsigned base = SLOT_SP;
    while (state && base < ARCH_MAX_REGISTERS && !is_in_stack(state->values[base]))
        base++;
    if (!state || base == ARCH_MAX_REGISTERS)
        return NULL;
    /* The state is turned round, to give the first values in terms of the present ones. */
    struct state first;
    first.values[SLOT_PC] = UNKNOWN;
    first.values[SLOT_SP] = plus(itself(base), -(int64_t)state->values[base].addend);
    for (unsigned slot = SLOT_FP; slot < ARCH_MAX_REGISTERS; slot++) {
        struct traced_value saved_at = state->saved_at[slot], sp = state->values[SLOT_SP];
        bool is_saved = is_in_stack(saved_at), is_popped = is_in_stack(sp) && saved_at.addend < sp.addend;
        if (same(state->values[slot], itself(slot)) && (!is_saved || is_popped))
            first.values[slot] = itself(slot);
        else
            first.values[slot] = is_saved ? loaded_from(plus(first.values[SLOT_SP], saved_at.addend)) : UNKNOWN;
    }
    return rule_at_entry(tracer, &first, is_sure);
}

const struct traced_rule *tracer_rule_since_entry(struct tracer *tracer, uint64_t entry, uint64_t offset)
{
    const struct traced_function *function = tracer_function(tracer, entry);
    return function->is_contradictory ? NULL : rule_since(tracer, function, offset, true);
}

/* Whether nothing runs on into `offset`, and the code there soon makes room on the stack. */
static bool looks_like_entry(const struct tracer *tracer, uint64_t offset)
{
    struct instruction instruction;
    bool makes_room = false;
    for (size_t i = 0, at = offset; i < PROLOGUE_STEPS && !makes_room; i++, at += instruction.size) {
        if (!decode(tracer, at, &instruction) || instruction.flow != FLOW_NEXT)
            return false;
        struct move move = instruction.moves[0];
        makes_room = instruction.move_count && move.kind == MOVE_COPY && move.to == SLOT_SP && move.from == SLOT_SP &&
                     move.offset < 0;
    }
    for (size_t size = 1; makes_room && size <= LONGEST_INSTRUCTION && size <= offset; size++)
        if (decode(tracer, offset - size, &instruction) && instruction.size == size && instruction.flow != FLOW_NEXT &&
            instruction.flow != FLOW_BRANCH)
            return true;
    return false;
}

const struct traced_rule *tracer_rule_since_prologue(struct tracer *tracer, uint64_t offset)
{
    for (uint64_t back = 0, tried = 0; back <= offset && back < MAX_PROLOGUE_DISTANCE && tried < MAX_PROLOGUES;
         back++) {
        if (!looks_like_entry(tracer, offset - back))
            continue;
        tried++;
        const struct traced_rule *rule = rule_since(tracer, tracer_function(tracer, offset - back), offset, false);
        if (rule)
            return rule;
    }
    return NULL;
}

bool tracer_has_frame_record(struct tracer *tracer, uint64_t entry, uint64_t offset)
{
    const struct state *state = (const struct state *)map_get(&tracer_function(tracer, entry)->states, offset);
    return state && is_in_stack(state->saved_at[SLOT_FP]) &&
           same(plus(state->values[SLOT_FP], tracer->arch->saved_fp_offset), state->saved_at[SLOT_FP]);
}

bool tracer_holds_link(struct tracer *tracer, uint64_t entry, uint64_t offset)
{
    const struct state *state = (const struct state *)map_get(&tracer_function(tracer, entry)->states, offset);
    unsigned link = tracer->arch->link_slot;
    return state && link != SLOT_NONE && same(state->values[link], itself(link));
}

bool tracer_record_height(struct tracer *tracer, uint64_t entry, uint64_t offset, int64_t *height)
{
    const struct state *state = (const struct state *)map_get(&tracer_function(tracer, entry)->states, offset);
    if (!tracer_has_frame_record(tracer, entry, offset) || !is_in_stack(state->values[SLOT_SP]))
        return false;
    *height = (int64_t)state->values[SLOT_FP].addend - state->values[SLOT_SP].addend;
    return true;
}

/* A function makes room before it calls, so a return from the depth of a call is likely another function's. */
static bool is_sure_exit(const struct path *path, const struct instruction *instruction)
{
    return (instruction->flow == FLOW_RETURN || instruction->target) &&
           !same(path->state->values[SLOT_SP], path->call_sp);
}

const struct traced_rule *tracer_rule_until_return(struct tracer *tracer, uint64_t offset, bool in_call)
{
    CLEANUP(paths_deinit) struct paths paths = {0};
    CLEANUP(map_deinit) struct map seen = {0};
    CLEANUP(interner_deinit) struct interner states = {0};
    const struct traced_rule *doubtful = NULL;
    struct path path = {offset, first_state(&states), UNKNOWN, false};
    struct instruction instruction = {.size = 1, .flow = FLOW_CALL};
    if (in_call)
        add_successors(tracer, &paths, path, &instruction);
    else
        ARRAY_PUSH(&paths.now, path);
    for (size_t steps = 0; steps < MAX_RETURN_STEPS && paths_take(&paths, &path);) {
        if ((*map_slot(&seen, path.offset))++ || !decode(tracer, path.offset, &instruction))
            continue;
        steps++;
        if (instruction.move_count || instruction.flow == FLOW_CALL) {
            struct state state = state_after(tracer->arch, path.state, &instruction);
            path.state = interner_keep_struct(&states, &state, sizeof state);
        }
        bool is_exit = instruction.flow == FLOW_RETURN || (instruction.flow == FLOW_JUMP && !instruction.is_direct);
        const struct traced_rule *rule =
            is_exit ? rule_at_entry(tracer, path.state, is_sure_exit(&path, &instruction)) : NULL;
        if (rule && rule->is_sure)
            return rule;
        /* A switch leaves the stack as it is, so the exit that frees the most is the likeliest. */
        if (rule && (!doubtful || rule->caller[SLOT_SP].slot != SLOT_SP ||
                     (is_in_stack(doubtful->caller[SLOT_SP]) &&
                      rule->caller[SLOT_SP].addend > doubtful->caller[SLOT_SP].addend)))
            doubtful = rule;
        add_successors(tracer, &paths, path, &instruction);
    }
    return doubtful;
}

static enum step_result evaluate(struct traced_value value, const struct stack_copy *stack,
                                 const struct registers *registers, uint64_t *result)
{
    if (!registers_know(registers, value.slot))
        return STEP_UNKNOWN_REGISTER;
    *result = registers->values[value.slot];
    if (value.is_loaded && !stack_copy_read(stack, *result + (uint64_t)(int64_t)value.offset, result))
        return STEP_PAST_COPY;
    *result += (uint64_t)(int64_t)value.addend;
    return STEP_DONE;
}

enum step_result traced_step(const struct traced_rule *rule, const struct arch *arch, const struct stack_copy *stack,
                             struct registers *registers)
{
    struct registers caller = {0};
    for (unsigned slot = 0; slot < arch->kept_register_count; slot++) {
        uint64_t value;
        enum step_result result = evaluate(rule->caller[slot], stack, registers, &value);
        if (result == STEP_DONE)
            registers_set(&caller, slot, value);
        else if (slot <= SLOT_SP)
            return result;
    }
    if (arch->link_slot == SLOT_NONE && !stack_copy_read(stack, caller.values[SLOT_PC], &caller.values[SLOT_PC]))
        return STEP_PAST_COPY;
    caller.values[SLOT_PC] &= ~stack->signature_bits;
    *registers = caller;
    return STEP_DONE;
}
