#include "fold/unwind/recover.h"

enum {
    WORD = sizeof(uint64_t),
    SCAN_WITHOUT_RULE = 1 << 10, /* bytes; hand-written code has small frames */
    CHECKED_CALLS = 3,
    MAX_TRIAL_FRAMES = 4096,
    MAX_TRIALS = 64,
};

/* How well the code before a return address fits a call to a given function. */
enum fit {
    FIT_NONE,     /* it is no call */
    FIT_OTHER,    /* it calls another function, which may have jumped to this one */
    FIT_POSSIBLE, /* its target cannot be seen */
    FIT_EXACT,
};

/* What follows from taking a word for a return address. */
enum lead {
    LEAD_NOWHERE,
    LEAD_DOUBTFUL, /* a stack, but one whose calls fit only if some were tail calls */
    LEAD_SURE,
};

static bool is_stub(struct binary *binary, const struct code_reader *reader, uint64_t offset)
{
    return reader->plt_slot(span_after(binary->file->bytes, offset), offset) != 0;
}

static enum fit fit_of(const struct unwind_input *input, uint64_t return_address, struct site *callee)
{
    const struct mapping *mapping = address_space_find(input->space, return_address - 1);
    if (!mapping)
        return FIT_NONE;
    struct binary *binary = mapping->binary;
    if (binary->state == BINARY_UNOPENED && binary->identity.kind == BINARY_FILE)
        binary_open(binary);
    const struct code_reader *reader = binary->file ? code_reader_for(binary->file->header.e_machine) : NULL;
    if (!reader)
        return FIT_POSSIBLE;
    uint64_t offset = return_address - mapping->start + mapping->offset, target;
    if (offset < LONGEST_CALL || offset > binary->file->bytes.size)
        return FIT_NONE;
    enum call_kind kind = reader->call_before(
        (struct span){binary->file->bytes.data + offset - LONGEST_CALL, LONGEST_CALL}, offset, &target);
    if (kind == CALL_NONE) {
        /* A signal handler returns to a trampoline that never called it. */
        const struct cfi_rule *rule = sites_rule(input->sites, sites_in_binary(input->sites, binary, offset - 1));
        return rule && rule->is_signal_frame ? FIT_POSSIBLE : FIT_NONE;
    }
    if (kind == CALL_INDIRECT || !callee || is_stub(binary, reader, target))
        return FIT_POSSIBLE;
    const struct site_function *function = sites_function(input->sites, callee);
    if (binary != callee->binary)
        return FIT_OTHER;
    return !function->is_known ? FIT_POSSIBLE : function->start == target ? FIT_EXACT : FIT_OTHER;
}

enum step_result recover_by_frame_pointer(const struct unwind_input *input, struct registers *registers)
{
    const struct arch *arch = input->sites->arch;
    uint64_t fp = registers->values[SLOT_FP], return_address, saved_fp;
    if (!registers_know(registers, SLOT_FP) || fp < registers->values[SLOT_SP] || fp % WORD)
        return STEP_NO_WAY;
    if (!stack_copy_read(&input->stack, fp + (uint64_t)arch->return_address_offset, &return_address) ||
        !stack_copy_read(&input->stack, fp + (uint64_t)arch->saved_fp_offset, &saved_fp))
        return fp - input->stack.start < (64U << 20) ? STEP_PAST_COPY : STEP_NO_WAY;
    if (fit_of(input, return_address, NULL) == FIT_NONE)
        return STEP_NO_WAY;
    registers->known = 0;
    registers_set(registers, SLOT_PC, return_address);
    registers_set(registers, SLOT_SP, fp + (uint64_t)arch->caller_sp_offset);
    registers_set(registers, SLOT_FP, saved_fp);
    return STEP_DONE;
}

/* The caller's registers, if the return address is at `slot`. */
static bool step_through(const struct unwind_input *input, struct site *site, const struct prologue *prologue,
                         uint64_t slot, struct registers *registers)
{
    if (site->rule && !site->rule->cfa_expression.count)
        return cfi_step_from(site->rule, slot + WORD, input->sites->arch, &input->stack, registers) == STEP_DONE;
    uint64_t return_address, saved_fp;
    if (!stack_copy_read(&input->stack, slot, &return_address))
        return false;
    /* Code that has pushed nothing has changed no register that it must keep. */
    if (slot != registers->values[SLOT_SP])
        registers->known &= prologue->saved_fp_below || site->rule ? 0 : 1U << SLOT_FP;
    if (prologue->saved_fp_below && stack_copy_read(&input->stack, slot - prologue->saved_fp_below, &saved_fp))
        registers_set(registers, SLOT_FP, saved_fp);
    registers_set(registers, SLOT_PC, return_address);
    registers_set(registers, SLOT_SP, slot + WORD);
    return true;
}

/* A frame may hold return addresses left by calls that have ended. Such a one leads nowhere, or rejoins the true stack
 * at a call to some other function. */
static enum lead lead_of(const struct unwind_input *input, struct registers registers, bool is_exact_fit)
{
    enum lead lead = LEAD_SURE;
    for (size_t depth = 0; depth < MAX_TRIAL_FRAMES; depth++) {
        struct site *site = sites_find(input->sites, input->space, registers.values[SLOT_PC] - 1);
        if (!site)
            return LEAD_NOWHERE;
        const struct cfi_rule *rule = sites_rule(input->sites, site);
        if (site->role == ROLE_ROOT || (!rule && sites_role(input->sites, site) == ROLE_ROOT))
            return lead;
        uint64_t sp = registers.values[SLOT_SP];
        enum step_result result = rule ? cfi_step(rule, input->sites->arch, &input->stack, &registers)
                                       : recover_by_frame_pointer(input, &registers);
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

/* Where the function's first instructions put the return address, which is right unless the frame grew later. */
static bool follow_prologue(const struct unwind_input *input, struct site *site, const struct prologue *prologue,
                            struct registers *registers)
{
    uint64_t slot = registers->values[SLOT_SP] + prologue->depth, return_address;
    if (!stack_copy_read(&input->stack, slot, &return_address))
        return false;
    enum fit fit = fit_of(input, return_address, site);
    struct registers caller = *registers;
    if (fit == FIT_NONE || !step_through(input, site, prologue, slot, &caller) ||
        (fit != FIT_EXACT && lead_of(input, caller, true) < (fit == FIT_OTHER ? LEAD_SURE : LEAD_DOUBTFUL)))
        return false;
    *registers = caller;
    return true;
}

static bool scan(const struct unwind_input *input, struct site *site, const struct prologue *prologue,
                 struct registers *registers)
{
    uint64_t start = registers->values[SLOT_SP] + prologue->depth, return_address;
    size_t trials = 0;
    enum fit needed = FIT_POSSIBLE;
    for (uint64_t slot = start + WORD; (site->rule || slot - start < SCAN_WITHOUT_RULE) && trials < MAX_TRIALS &&
                                       stack_copy_read(&input->stack, slot, &return_address);
         slot += WORD) {
        enum fit fit = fit_of(input, return_address, site);
        struct registers caller = *registers;
        if (fit == FIT_NONE || !step_through(input, site, prologue, slot, &caller))
            continue;
        enum lead lead = lead_of(input, caller, fit == FIT_EXACT);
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

enum step_result recover_step(const struct unwind_input *input, struct site *site, bool is_exact,
                              struct registers *registers)
{
    const struct elf_file *file = site->binary ? site->binary->file : NULL;
    const struct code_reader *reader = file ? code_reader_for(file->header.e_machine) : NULL;
    if (!reader)
        return recover_by_frame_pointer(input, registers);
    struct prologue prologue = sites_function(input->sites, site)->prologue;
    if (is_exact && reader->is_return(span_after(file->bytes, site->offset)))
        prologue = (struct prologue){0};
    bool has_fp = !site->rule && registers_know(registers, SLOT_FP);
    /* A function that has called another has a frame, even where its prologue could not be read. */
    if (!(has_fp && prologue.sets_fp) && (is_exact || prologue.depth) &&
        follow_prologue(input, site, &prologue, registers))
        return STEP_DONE;
    enum step_result result = has_fp ? recover_by_frame_pointer(input, registers) : STEP_NO_WAY;
    return result == STEP_DONE || scan(input, site, &prologue, registers) ? STEP_DONE : result;
}
