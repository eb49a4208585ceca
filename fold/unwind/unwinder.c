/* Unwinding turns a thread's registers and a copy of its stack into the list of its callers.
 *
 *     high addresses   | _start, main    |
 *                      | ...             |   not copied
 *                    +-+-----------------+
 *                    | | serve's locals  |
 *            CFA --> | +-----------------+
 *           the copy | | return address  | ---> just after the call in serve
 *                    | | saved registers |
 *                    | | parse's locals  |
 *             sp --> +-+-----------------+       pc ---> somewhere in parse
 *
 * One step turns the registers of a frame into those of its caller. A rule for the instruction at pc says how far above
 * a register the canonical frame address (CFA) is, and where the return address and the saved registers lie beside it.
 * The CFA is the caller's sp, and the return address is its pc. The rule comes from the first of these that works:
 *
 *   1. The binary's call frame information (cfi.c). It is looked up once for each instruction, and kept in its site.
 *   2. The machine code itself (trace.c), believed only if the return address follows a fitting call (recover.c).
 *   3. The frame pointer, where the code cannot be read.
 *
 * Generated code that a runtime has described brings its own step (generated.h).
 *
 * Where a call leaves its return address in a link register, as on aarch64, 2 comes before 1 for the instruction at
 * which the thread stands. Tables there may be right only at calls: those of clang 14 ignore prologues and epilogues.
 *
 * Steps repeat until a root such as _start. Where the copy ends first, the rest comes from:
 *
 *   4. The kernel's walk along frame pointers, if every function on the way keeps one (chain.c).
 *   5. The program's calls, if they leave only one way to get there (completion.c).
 *
 * Nothing is guessed beyond that. The stack then ends with the reason, and is shown as truncated. */
#include "fold/unwind/unwinder.h"

#include "fold/unwind/chain.h"
#include "fold/unwind/completion.h"
#include "fold/unwind/recover.h"

/* Frames that do not move the stack pointer up: signal frames, and a function that holds its return address in a
 * register. Counting them is what makes every walk end. */
enum {
    MAX_SIDEWAYS = 64
};

static struct site *leaf_site(const struct unwind_input *input, uint64_t pc)
{
    struct site *site = sites_find(input->sites, input->space, pc);
    if (!site)
        return sites_of_text(input->sites, SPAN(UNKNOWN_NAME));
    /* A system call may be its function's last instruction. */
    struct site *before =
        input->in_kernel && !sites_rule(input->sites, site) ? sites_find(input->sites, input->space, pc - 1) : NULL;
    return before && sites_rule(input->sites, before) ? before : site;
}

/* One frame, on the way to the root. */
struct walk {
    struct site *site;
    struct registers registers;
    bool is_exact; /* the thread stands at the site, and has not called from it */
    bool is_root;
};

/* A return address is looked up less one, since a call may be its function's last instruction. */
static struct site *calling_site(const struct unwind_input *input, const struct registers *registers)
{
    struct site *call = sites_find(input->sites, input->space, registers->values[SLOT_PC] - 1);
    /* A signal handler returns to code that never called it. */
    return sites_call(input->sites, call) != CALL_NONE
               ? call
               : sites_find(input->sites, input->space, registers->values[SLOT_PC]);
}

/* A return address that no call pushed was planted: by the kernel for a signal handler, or by a stack's maker at its
 * bottom. NULL if it is neither. */
static struct site *planted_site(const struct unwind_input *input, uint64_t pc, bool *is_root)
{
    struct site *site = sites_find(input->sites, input->space, pc);
    struct site *before = sites_find(input->sites, input->space, pc - 1);
    if (!site || !before)
        return NULL;
    const struct cfi_rule *rule = sites_rule(input->sites, site);
    if (rule && rule->is_signal_frame)
        return site;
    if (sites_role(input->sites, before) == ROLE_ROOT ||
        (before->rule && before->binary && binary_is_go(before->binary)))
        return before;
    const struct site_code *code = sites_code(input->sites, site);
    *is_root = code->has_start && code->start == site->offset;
    return *is_root ? site : NULL;
}

/* For all but the usual step, which is by the site's rule and finds a call. `result` is what the rule gave, and
 * `by_rule` the registers. */
static enum step_result step_with_care(const struct unwind_input *input, struct walk *walk, enum step_result result,
                                       const struct registers *by_rule)
{
    struct site *site = walk->site, *caller = NULL;
    if (sites_role(input->sites, site) == ROLE_ROOT)
        return STEP_AT_ROOT;
    bool is_root = false, has_rule = result == STEP_DONE;
    uint64_t pc = by_rule->values[SLOT_PC];
    if (has_rule)
        caller = planted_site(input, pc, &is_root);
    /* Hand-written tables often leave out a push, so the code has the last word. */
    if (!caller || is_root) {
        result = has_rule && !sites_tracer(input->sites, site)
                     ? STEP_NO_WAY
                     : recover_step(input, site, walk->is_exact, &walk->registers);
        if (result == STEP_DONE) {
            walk->site = calling_site(input, &walk->registers);
            return result;
        }
    }
    /* A stack's maker may also end it with a return address of 0, but not short of where the thread is known to start.
     */
    bool is_before_base = input->base->cfa - by_rule->values[SLOT_SP] < input->stack.bytes.size;
    if (!caller)
        return has_rule && pc == 0 && !is_before_base ? STEP_AT_ROOT : result;
    *walk = (struct walk){caller, *by_rule, .is_root = is_root};
    return STEP_DONE;
}

static bool code_comes_first(const struct unwind_input *input, const struct site *site)
{
    return input->sites->arch->link_slot != SLOT_NONE && site->rule && !site->rule->is_root &&
           !site->rule->is_signal_frame && !binary_is_go(site->binary) && sites_tracer(input->sites, site);
}

/* On any result but STEP_DONE the site is left as it was. */
static inline enum step_result step(const struct unwind_input *input, struct walk *walk)
{
    struct site *site = walk->site;
    const struct cfi_rule *rule = site->rule;
    if (site->role == ROLE_ROOT)
        return STEP_AT_ROOT;
    if (walk->is_exact && code_comes_first(input, site) &&
        recover_by_code(input, site, true, &walk->registers) == STEP_DONE) {
        walk->site = calling_site(input, &walk->registers);
        walk->is_exact = false;
        return STEP_DONE;
    }
    struct registers before = walk->registers;
    enum step_result result = STEP_UNKNOWN_REGISTER;
    if (site->role == ROLE_SWITCHES_STACK)
        result = recover_by_frame_pointer(input, &walk->registers);
    else if (rule)
        result = cfi_step(rule, input->sites->arch, &input->stack, &walk->registers);
    if (result == STEP_DONE) {
        bool is_exact = (rule && rule->is_signal_frame) || site->role == ROLE_INTERRUPTS;
        struct site *caller = sites_find(input->sites, input->space, walk->registers.values[SLOT_PC] - !is_exact);
        if (caller && (is_exact || sites_call(input->sites, caller) != CALL_NONE)) {
            walk->site = caller;
            walk->is_exact = is_exact;
            return STEP_DONE;
        }
        if (is_exact)
            return STEP_NO_WAY;
    } else if (result != STEP_UNKNOWN_REGISTER) {
        return result;
    }
    struct registers by_rule = walk->registers;
    walk->registers = before;
    result = step_with_care(input, walk, result, &by_rule);
    walk->is_exact = false;
    return result;
}

static enum step_result step_out_of_generated(const struct unwind_input *input, struct walk *walk,
                                              struct site_frame *frame)
{
    enum step_result result = walk->site->generated->step(input, frame, walk->is_exact, &walk->registers);
    if (result == STEP_DONE)
        walk->site = calling_site(input, &walk->registers);
    walk->is_exact = false;
    return result;
}

/* A blocked thread shows only its stack pointer and its program counter. */
static bool lacks_link(const struct unwind_input *input, const struct walk *walk)
{
    unsigned link = input->sites->arch->link_slot;
    return link != SLOT_NONE && walk->site == leaf_site(input, walk->registers.values[SLOT_PC]) &&
           !registers_know(&walk->registers, link);
}

static enum stack_ending ending_of(const struct unwind_input *input, enum step_result result, const struct walk *walk)
{
    const struct site *site = walk->site;
    if (result == STEP_AT_ROOT || site->role == ROLE_STARTS_THREAD)
        return ENDING_ROOT;
    if (site->role == ROLE_SWITCHES_STACK)
        return ENDING_OTHER_STACK;
    if (input->stack.bytes.size == 0)
        return ENDING_NO_COPY;
    if (site->binary && site->binary->identity.kind == BINARY_FILE && !site->binary->file)
        return ENDING_NO_FILE;
    return result == STEP_PAST_COPY ? ENDING_PAST_COPY : lacks_link(input, walk) ? ENDING_NO_LINK : ENDING_NO_WAY;
}

static enum stack_ending walk_stack(const struct unwind_input *input, struct registers registers,
                                    struct site_list *frames, size_t *switched)
{
    size_t first = frames->count, sideways = 0;
    struct walk walk = {leaf_site(input, registers.values[SLOT_PC]), registers, .is_exact = true};
    enum step_result result = STEP_DONE;
    while (result == STEP_DONE) {
        uint64_t sp = walk.registers.values[SLOT_SP];
        ARRAY_PUSH(frames, (struct site_frame){walk.site, sp});
        sites_rule(input->sites, walk.site);
        if (walk.site->role == ROLE_SWITCHES_STACK) {
            *switched = *switched < frames->count ? *switched : frames->count;
            if (chain_finish(input, &registers, &walk.registers, frames))
                return ENDING_ROOT;
        }
        result = walk.is_root           ? STEP_AT_ROOT
                 : walk.site->generated ? step_out_of_generated(input, &walk, &frames->items[frames->count - 1])
                                        : step(input, &walk);
        sideways += walk.registers.values[SLOT_SP] <= sp;
        if (result == STEP_DONE &&
            (sideways > MAX_SIDEWAYS || frames->count - first > input->stack.bytes.size + MAX_SIDEWAYS))
            return ENDING_NO_WAY;
    }
    enum stack_ending ending = ending_of(input, result, &walk);
    if (ending == ENDING_ROOT) {
        completion_learn(input, frames, first);
        return ending;
    }
    if (chain_finish(input, &registers, &walk.registers, frames)) {
        completion_add_start_up(input, frames);
        return ENDING_ROOT;
    }
    return result == STEP_PAST_COPY && completion_finish(input, frames) ? ENDING_ROOT : ending;
}

/* Frame pointers pass over the caller of a function that has made no frame record, as systemstack before Go 1.21 has
 * not. The call that led to it names it, unless that went through a pointer. */
static bool insert_passed_caller(struct sites *sites, struct site_list *frames, size_t at)
{
    struct site *callee = frames->items[at - 1].site, *caller = frames->items[at].site;
    if (!sites_tracer(sites, callee) || sites_has_frame_record(sites, callee))
        return false;
    struct site *passed = sites_call(sites, caller) == CALL_DIRECT
                              ? sites_in_binary(sites, caller->binary, site_call_target(caller))
                              : sites_of_text(sites, SPAN(UNKNOWN_NAME));
    site_list_add(frames, passed);
    memmove(&frames->items[at + 1], &frames->items[at], (frames->count - 1 - at) * sizeof *frames->items);
    frames->items[at] = (struct site_frame){passed, 0};
    return true;
}

enum stack_ending unwind_stack(const struct unwind_input *input, struct registers registers, struct site_list *frames)
{
    size_t switched = SIZE_MAX; /* the first frame past a change of stacks */
    enum stack_ending ending = walk_stack(input, registers, frames, &switched);
    for (size_t at = switched; at < frames->count; at++)
        if (sites_role(input->sites, frames->items[at - 1].site) == ROLE_SWITCHES_STACK)
            at += insert_passed_caller(input->sites, frames, at);
    return ending;
}
