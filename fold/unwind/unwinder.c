#include "fold/unwind/unwinder.h"

#include "fold/unwind/recover.h"

/* Frames that do not move the stack pointer up: signal frames, and a function that holds its return address in a
 * register. Counting them is what makes every walk end. */
enum {
    MAX_SIDEWAYS = 64,
    CHAIN_OVERLAP = 2
};

static size_t chain_length(const struct unwind_input *input)
{
    return input->chain.size / sizeof(uint64_t);
}

static uint64_t chain_address(const struct unwind_input *input, size_t index)
{
    uint64_t address;
    memcpy(&address, input->chain.data + index * sizeof address, sizeof address);
    return address;
}

static struct site *chain_site(const struct unwind_input *input, size_t index)
{
    return sites_find(input->sites, input->space, chain_address(input, index) - (index && !input->chain_has_calls));
}

static enum stack_ending judge_chain(const struct unwind_input *input, const struct site_list *frames, size_t first)
{
    /* Frame pointers end in the C library's start-up code, which may have no name, one frame below main. */
    for (size_t back = 1; back <= 2 && back <= frames->count - first; back++) {
        enum site_role role = sites_role(input->sites, frames->items[frames->count - back].site);
        if (role == ROLE_ROOT || role == ROLE_NEAR_ROOT || role == ROLE_STARTS_THREAD)
            return ENDING_ROOT;
    }
    const struct binary *last = frames->count > first ? frames->items[frames->count - 1].site->binary : NULL;
    return last && last->identity.kind == BINARY_FILE && !last->file ? ENDING_UNKNOWN : ENDING_CHAIN;
}

static enum stack_ending follow_chain(const struct unwind_input *input, size_t from, struct site_list *frames)
{
    size_t first = frames->count, end = chain_length(input);
    /* Past the last frame that kept a frame pointer, the kernel reads whatever the register held. */
    while (end > 1 && end > from && input->space->version && !chain_site(input, end - 1))
        end--;
    for (size_t i = from; i < end; i++) {
        struct site *site = chain_site(input, i);
        site_list_add(frames, site ? site : sites_of_text(input->sites, SPAN(UNKNOWN_NAME)));
    }
    return judge_chain(input, frames, first);
}

enum stack_ending unwind_chain(const struct unwind_input *input, struct site_list *frames)
{
    return follow_chain(input, 0, frames);
}

/* Where the copy cannot go on, the kernel's walk over frame pointers may. It is taken only if it holds the last frames
 * found, as often as they were found, and itself reaches a root. */
static bool finish_by_chain(const struct unwind_input *input, size_t first, size_t overlap, struct site_list *frames)
{
    size_t count = frames->count, times = 0, at = 0;
    struct site *last = frames->items[count - 1].site;
    for (size_t i = first; i < count; i++)
        times += frames->items[i].site == last;
    while (at < chain_length(input) && (chain_site(input, at) != last || --times))
        at++;
    if (at == chain_length(input) || at < overlap || count - first <= overlap)
        return false;
    for (size_t back = 1; back <= overlap; back++)
        if (chain_site(input, at - back) != frames->items[count - 1 - back].site)
            return false;
    if (follow_chain(input, at + 1, frames) == ENDING_ROOT)
        return true;
    frames->count = count;
    return false;
}

static inline enum step_result step(const struct unwind_input *input, struct site *site, bool is_exact,
                                    struct registers *registers)
{
    const struct cfi_rule *rule = sites_rule(input->sites, site);
    if (site->role == ROLE_ROOT)
        return STEP_AT_ROOT;
    if (site->role == ROLE_SWITCHES_STACK && !is_exact)
        return recover_by_frame_pointer(input, registers);
    enum step_result result = rule ? cfi_step(rule, input->sites->arch, &input->stack, registers) : STEP_NO_WAY;
    if (rule && result != STEP_UNKNOWN_REGISTER)
        return result;
    return sites_role(input->sites, site) == ROLE_ROOT ? STEP_AT_ROOT : recover_step(input, site, is_exact, registers);
}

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

/* A return address that no call pushed was planted: by the kernel for a signal handler, or by makecontext as the
 * bottom of a new stack. Either way it is the start of a function. */
static struct site *planted_site(const struct unwind_input *input, uint64_t pc, struct site *before, bool *is_root)
{
    struct site *site = sites_find(input->sites, input->space, pc);
    if (!site)
        return before;
    const struct cfi_rule *rule = sites_rule(input->sites, site);
    if (rule && rule->is_signal_frame)
        return site;
    const struct site_function *function = sites_function(input->sites, site);
    *is_root = function->is_known && function->start == site->offset;
    return *is_root ? site : before;
}

/* A return address is looked up less one, since a call may be its function's last instruction. */
static inline struct site *caller_site(const struct unwind_input *input, uint64_t pc, bool is_exact, bool *is_root)
{
    struct site *site = sites_find(input->sites, input->space, pc - !is_exact);
    if (!site || is_exact)
        return site;
    const struct cfi_rule *rule = sites_rule(input->sites, site);
    return (rule ? !rule->is_signal_frame : site_may_end_call(site)) ? site : planted_site(input, pc, site, is_root);
}

static enum stack_ending ending_of(const struct unwind_input *input, enum step_result result, const struct site *site)
{
    if (result == STEP_AT_ROOT || site->role == ROLE_STARTS_THREAD)
        return ENDING_ROOT;
    if (site->role == ROLE_SWITCHES_STACK)
        return ENDING_OTHER_STACK;
    if (input->stack.bytes.size == 0)
        return ENDING_NO_COPY;
    if (site->binary && site->binary->identity.kind == BINARY_FILE && !site->binary->file)
        return ENDING_NO_FILE;
    return result == STEP_PAST_COPY ? ENDING_PAST_COPY : ENDING_NO_WAY;
}

enum stack_ending unwind_stack(const struct unwind_input *input, struct registers registers, struct site_list *frames)
{
    size_t first = frames->count, sideways = 0;
    struct site *site = leaf_site(input, registers.values[SLOT_PC]);
    for (bool is_exact = true, is_root = false;;) {
        uint64_t sp = registers.values[SLOT_SP];
        ARRAY_PUSH(frames, (struct site_frame){site, sp});
        if (is_root)
            return ENDING_ROOT;
        sites_rule(input->sites, site);
        if (site->role == ROLE_SWITCHES_STACK && finish_by_chain(input, first, 0, frames))
            return ENDING_ROOT;
        enum step_result result = step(input, site, is_exact, &registers);
        is_exact = (site->rule && site->rule->is_signal_frame) || site->role == ROLE_INTERRUPTS;
        if (result == STEP_DONE && registers.values[SLOT_SP] <= sp && ++sideways > MAX_SIDEWAYS)
            result = STEP_NO_WAY;
        /* A stack's maker may end it with a return address of 0. */
        if (result == STEP_DONE && registers.values[SLOT_PC] == 0 && site->rule && !is_exact)
            result = STEP_AT_ROOT;
        struct site *caller =
            result == STEP_DONE ? caller_site(input, registers.values[SLOT_PC], is_exact, &is_root) : NULL;
        if (!caller) {
            if (result != STEP_AT_ROOT && finish_by_chain(input, first, CHAIN_OVERLAP, frames))
                return ENDING_ROOT;
            return ending_of(input, result, site);
        }
        site = caller;
        if (frames->count - first > input->stack.bytes.size + MAX_SIDEWAYS)
            return ENDING_NO_WAY;
    }
}
