#include "fold/unwind/recover.h"

enum {
    CHECKED_CALLS = 3,
    MAX_TRIAL_FRAMES = 4096,
    MAX_TRIALS = 64,
};

/* How well the code before a return address fits a call that led to a given site. */
enum fit {
    FIT_NONE,
    FIT_OTHER,    /* it calls another function, which may have jumped there */
    FIT_POSSIBLE, /* its target cannot be seen */
    FIT_EXACT,
};

/* What follows from taking a word for a return address. */
enum lead {
    LEAD_NOWHERE,
    LEAD_DOUBTFUL, /* a stack, but one whose calls fit only if some were tail calls */
    LEAD_SURE,
};

static enum fit fit_of_target(struct sites *sites, const struct site *call, struct site *callee)
{
    struct tracer *tracer = sites_tracer(sites, call);
    uint64_t target = site_call_target(call);
    bool is_near = call->binary == callee->binary;
    const struct site_code *code = is_near ? sites_code(sites, callee) : NULL;
    if (code && code->has_start && code->start == target)
        return FIT_EXACT;
    if (arch_stub_slot(tracer->arch, span_after(call->binary->file->bytes, target), target))
        return FIT_POSSIBLE;
    const struct traced_function *function = tracer_function(tracer, target);
    if (is_near && map_get(&function->states, callee->offset))
        return FIT_EXACT;
    return function->is_open || !function->returns || function->is_contradictory ? FIT_OTHER : FIT_NONE;
}

/* `callee` may be NULL. */
static enum fit fit_of(const struct unwind_input *input, uint64_t return_address, struct site *callee)
{
    struct site *call = sites_find(input->sites, input->space, return_address - 1);
    if (!call)
        return FIT_NONE;
    enum site_call kind = sites_call(input->sites, call);
    if (kind == CALL_NONE) {
        /* A signal handler returns to a trampoline that never called it. */
        struct site *site = sites_find(input->sites, input->space, return_address);
        const struct cfi_rule *rule = site ? sites_rule(input->sites, site) : NULL;
        return rule && rule->is_signal_frame ? FIT_POSSIBLE : FIT_NONE;
    }
    return kind == CALL_DIRECT && callee ? fit_of_target(input->sites, call, callee) : FIT_POSSIBLE;
}

bool recover_is_return_address(const struct unwind_input *input, uint64_t address)
{
    const struct site *call = sites_find(input->sites, input->space, address - 1);
    return call && (call->generated || sites_tracer(input->sites, call)) && fit_of(input, address, NULL) != FIT_NONE;
}

bool recover_from_top_of_stack(const struct unwind_input *input, struct registers *registers)
{
    uint64_t top;
    if (input->sites->arch->link_slot != SLOT_NONE ||
        !stack_copy_read(&input->stack, registers->values[SLOT_SP], &top) || !recover_is_return_address(input, top))
        return false;
    registers->values[SLOT_PC] = top;
    registers->values[SLOT_SP] += input->stack.word_size;
    return true;
}

/* With a link register a frame record may lie anywhere in its frame, so only the caller's code tells where that ends.
 */
static uint64_t caller_sp(const struct unwind_input *input, uint64_t fp, uint64_t saved_fp, uint64_t return_address)
{
    struct sites *sites = input->sites;
    struct site *caller = sites_find(sites, input->space, return_address - 1);
    uint64_t least = fp + (uint64_t)sites->arch->caller_sp_offset;
    int64_t height;
    if (sites->arch->link_slot == SLOT_NONE || !sites_tracer(sites, caller) || !sites_code(sites, caller)->has_start ||
        !tracer_record_height(sites_tracer(sites, caller), caller->code->start, caller->offset, &height))
        return least;
    return saved_fp - (uint64_t)height > least ? saved_fp - (uint64_t)height : least;
}

enum step_result recover_by_frame_pointer(const struct unwind_input *input, struct registers *registers)
{
    const struct arch *arch = input->sites->arch;
    uint64_t fp = registers->values[SLOT_FP], return_address, saved_fp;
    if (!registers_know(registers, SLOT_FP) || fp < registers->values[SLOT_SP] || fp % arch->word_size)
        return STEP_NO_WAY;
    if (!stack_copy_read(&input->stack, fp + (uint64_t)arch->return_address_offset, &return_address) ||
        !stack_copy_read(&input->stack, fp + (uint64_t)arch->saved_fp_offset, &saved_fp))
        return fp - input->stack.start < (64U << 20) ? STEP_PAST_COPY : STEP_NO_WAY;
    return_address &= ~input->stack.signature_bits;
    if (fit_of(input, return_address, NULL) == FIT_NONE)
        return STEP_NO_WAY;
    registers->known = 0;
    registers_set(registers, SLOT_PC, return_address);
    registers_set(registers, SLOT_SP, caller_sp(input, fp, saved_fp, return_address));
    registers_set(registers, SLOT_FP, saved_fp);
    return STEP_DONE;
}

/* A step from a call, by the first method that has a rule for it. */
static enum step_result trial_step(const struct unwind_input *input, struct site *site, struct registers *registers)
{
    const struct arch *arch = input->sites->arch;
    if (site->rule)
        return cfi_step(site->rule, arch, &input->stack, registers);
    if (!sites_tracer(input->sites, site))
        return recover_by_frame_pointer(input, registers);
    const struct traced_rule *rule = sites_trace(input->sites, site, TRACE_SINCE_ENTRY, false);
    rule = rule ? rule : sites_trace(input->sites, site, TRACE_UNTIL_RETURN, false);
    return rule && rule->is_sure ? traced_step(rule, arch, &input->stack, registers) : STEP_UNKNOWN_REGISTER;
}

/* A frame may hold return addresses left by calls that have ended. Such a one leads nowhere, or rejoins the true stack
 * at a call to some other function. */
static enum lead lead_of(const struct unwind_input *input, struct registers registers, bool is_exact_fit, size_t frames)
{
    enum lead lead = LEAD_SURE;
    for (size_t depth = 0; depth < frames; depth++) {
        struct site *site = sites_find(input->sites, input->space, registers.values[SLOT_PC] - 1);
        if (!site)
            return LEAD_NOWHERE;
        const struct cfi_rule *rule = sites_rule(input->sites, site);
        if (site->role == ROLE_ROOT || (!rule && sites_role(input->sites, site) == ROLE_ROOT))
            return lead;
        uint64_t sp = registers.values[SLOT_SP];
        enum step_result result = trial_step(input, site, &registers);
        if (result == STEP_AT_ROOT || (result == STEP_DONE && rule && rule->is_signal_frame))
            return lead;
        if (result == STEP_NO_WAY || (result == STEP_DONE && registers.values[SLOT_SP] <= sp))
            return LEAD_NOWHERE;
        if (result != STEP_DONE)
            return is_exact_fit || depth >= CHECKED_CALLS ? lead : LEAD_DOUBTFUL;
        enum fit fit = depth < CHECKED_CALLS ? fit_of(input, registers.values[SLOT_PC], site) : FIT_POSSIBLE;
        if (fit == FIT_NONE)
            return LEAD_NOWHERE;
        if (fit == FIT_OTHER && !(is_exact_fit && depth))
            lead = LEAD_DOUBTFUL;
    }
    return lead;
}

static enum step_result follow_trace(const struct unwind_input *input, struct site *site,
                                     const struct traced_rule *rule, struct registers *registers)
{
    if (!rule)
        return STEP_NO_WAY;
    struct registers caller = *registers;
    enum step_result result = traced_step(rule, input->sites->arch, &input->stack, &caller);
    if (result != STEP_DONE)
        return rule->is_sure ? result : STEP_NO_WAY;
    enum fit fit =
        caller.values[SLOT_SP] < registers->values[SLOT_SP] ? FIT_NONE : fit_of(input, caller.values[SLOT_PC], site);
    if (fit == FIT_NONE ||
        (!rule->is_sure && fit != FIT_EXACT && lead_of(input, caller, true, CHECKED_CALLS) != LEAD_SURE))
        return STEP_NO_WAY;
    *registers = caller;
    return STEP_DONE;
}

/* For a frame that grows, whose rule counts from a frame pointer that the sample lacks. */
static bool scan_for_return(const struct unwind_input *input, struct site *site, struct registers *registers)
{
    uint64_t word;
    size_t trials = 0;
    enum fit needed = FIT_POSSIBLE;
    for (uint64_t slot = registers->values[SLOT_SP]; trials < MAX_TRIALS && stack_copy_read(&input->stack, slot, &word);
         slot += input->stack.word_size) {
        word &= ~input->stack.signature_bits;
        enum fit fit = address_space_find(input->space, word - 1) ? fit_of(input, word, site) : FIT_NONE;
        struct registers caller = *registers;
        if (fit == FIT_NONE || !cfi_step_through(site->rule, slot, input->sites->arch, &input->stack, &caller))
            continue;
        enum lead lead = lead_of(input, caller, fit == FIT_EXACT, MAX_TRIAL_FRAMES);
        if (lead == LEAD_SURE && fit >= needed) {
            *registers = caller;
            return true;
        }
        /* If that was the true one, what lies further up is a caller's, and taking it would drop frames in silence. */
        if (lead != LEAD_NOWHERE && fit == FIT_EXACT)
            return false;
        if (lead != LEAD_NOWHERE)
            needed = FIT_EXACT;
        trials++;
    }
    return false;
}

enum step_result recover_by_code(const struct unwind_input *input, struct site *site, bool is_exact,
                                 struct registers *registers)
{
    for (enum trace_kind kind = 0; kind < TRACE_KINDS; kind++) {
        enum step_result result = follow_trace(input, site, sites_trace(input->sites, site, kind, is_exact), registers);
        if (result == STEP_DONE || result == STEP_PAST_COPY)
            return result;
    }
    return STEP_NO_WAY;
}

bool recover_record_is_own(const struct unwind_input *input, struct site *site, const struct registers *registers,
                           uint64_t recorded)
{
    unsigned slot = input->sites->arch->link_slot;
    if (!registers_know(registers, slot))
        return slot == SLOT_NONE;
    uint64_t link = registers->values[slot] & ~input->stack.signature_bits;
    if (link == (recorded & ~input->stack.signature_bits))
        return true;
    /* Otherwise the function must have made a call of its own since. */
    struct site *call = sites_find(input->sites, input->space, link - 1);
    if (!call || call->binary != site->binary)
        return !call;
    if (!site->binary)
        return site->generated && call->generated == site->generated;
    const struct site_code *own = sites_code(input->sites, site), *other = sites_code(input->sites, call);
    return own->has_start ? other->has_start && other->start == own->start : site->binary->identity.kind == BINARY_JIT;
}

enum step_result recover_step(const struct unwind_input *input, struct site *site, bool is_exact,
                              struct registers *registers)
{
    struct sites *sites = input->sites;
    if (!sites_tracer(sites, site)) {
        /* Where a runtime describes its code, what it leaves out are stubs. */
        if (is_exact && input->space->generated.count && recover_from_top_of_stack(input, registers))
            return STEP_DONE;
        if (input->space->hides_frame_pointer)
            return STEP_NO_WAY;
        struct registers caller = *registers;
        enum step_result result = recover_by_frame_pointer(input, &caller);
        if (result == STEP_DONE && is_exact && !recover_record_is_own(input, site, registers, caller.values[SLOT_PC]))
            return STEP_NO_WAY;
        *registers = caller;
        return result;
    }
    enum step_result result = recover_by_code(input, site, is_exact, registers);
    if (result != STEP_NO_WAY)
        return result;
    if (sites_has_frame_record(sites, site) && recover_by_frame_pointer(input, registers) == STEP_DONE)
        return STEP_DONE;
    const struct cfi_rule *rule = site->rule;
    bool lacks_register = rule && (rule->cfa_expression.count || !registers_know(registers, rule->cfa_slot));
    return lacks_register && scan_for_return(input, site, registers) ? STEP_DONE : STEP_NO_WAY;
}
