#include "fold/unwind/cfi.h"

#include <dwarf.h>
#include <stdlib.h>

void cfi_tables_deinit(struct cfi_tables *tables)
{
    dwarf_cfi_end(tables->eh_frame);
    dwarf_end(tables->dwarf);
    elf_file_destroy(tables->file);
    elf_file_destroy(tables->debug_file);
    interner_deinit(&tables->rules);
    interner_deinit(&tables->expressions);
}

/* Opening .debug_frame inflates all of a file's DWARF, so it waits until .eh_frame has no answer. */
static void open_debug_frame(struct cfi_tables *tables, struct binary *binary)
{
    tables->has_debug_frame = true;
    bool in_file = tables->file && elf_file_has_debug(tables->file, "frame");
    tables->debug_file = elf_file_duplicate(in_file ? binary->file : binary_debug_file(binary));
    if (tables->debug_file && elf_file_has_debug(tables->debug_file, "frame"))
        tables->dwarf = elf_file_begin_dwarf(tables->debug_file);
    tables->debug_frame = dwarf_getcfi(tables->dwarf);
}

static void open_tables(struct cfi_tables *tables, const struct binary *binary)
{
    tables->has_eh_frame = true;
    tables->file = elf_file_duplicate(binary->file);
    if (!tables->file)
        return;
    tables->eh_frame = dwarf_getcfi_elf(tables->file->elf);
    tables->go = go_table_of(tables->file);
}

static Dwarf_Frame *find_frame(struct cfi_tables *tables, struct binary *binary, uint64_t address)
{
    Dwarf_Frame *frame;
    if (tables->eh_frame && dwarf_cfi_addrframe(tables->eh_frame, address, &frame) == 0)
        return frame;
    if (!tables->has_debug_frame)
        open_debug_frame(tables, binary);
    return tables->debug_frame && dwarf_cfi_addrframe(tables->debug_frame, address, &frame) == 0 ? frame : NULL;
}

static bool fits_offset(uint64_t number)
{
    return (int64_t)number == (int32_t)number;
}

/* Copied field by field, since the bytes of padding count when it is interned. */
static struct expression keep_expression(struct cfi_tables *tables, const Dwarf_Op *ops, size_t count)
{
    Dwarf_Op *copy = memory_alloc(count, sizeof *ops);
    for (size_t i = 0; i < count; i++) {
        copy[i].atom = ops[i].atom;
        copy[i].number = ops[i].atom == DW_OP_call_frame_cfa || ops[i].atom == DW_OP_stack_value ? 0 : ops[i].number;
        copy[i].number2 = ops[i].atom == DW_OP_bregx ? ops[i].number2 : 0;
    }
    struct expression expression = {interner_keep_struct(&tables->expressions, copy, count * sizeof *ops), count};
    free(copy);
    return expression;
}

/* False where the register needs no rule. libdw calls a register undefined where the tables are merely silent on it, so
 * that is taken as unchanged. */
static bool compile_register(struct cfi_tables *tables, Dwarf_Frame *frame, int column, bool is_sp,
                             struct register_rule *rule, bool *is_undefined)
{
    Dwarf_Op room[3], *ops;
    size_t count;
    if (dwarf_frame_register(frame, column, room, &ops, &count) != 0)
        return false;
    *is_undefined = count == 0 && ops;
    /* The usual rule for the stack pointer says only that it is the CFA. */
    if (count == 0 || (is_sp && count == 2 && ops[0].atom == DW_OP_call_frame_cfa && ops[1].atom == DW_OP_stack_value))
        return false;
    if (ops[0].atom == DW_OP_call_frame_cfa &&
        (count == 1 || (count == 2 && ops[1].atom == DW_OP_plus_uconst && fits_offset(ops[1].number))))
        rule->offset = count == 2 ? (int32_t)ops[1].number : 0;
    else
        rule->expression = keep_expression(tables, ops, count);
    return true;
}

static const struct cfi_rule *compile(struct cfi_tables *tables, Dwarf_Frame *frame, const struct arch *arch)
{
    struct cfi_rule rule;
    memset(&rule, 0, sizeof rule);
    int return_column = dwarf_frame_info(frame, NULL, NULL, &rule.is_signal_frame);
    Dwarf_Op *ops;
    size_t count;
    if (return_column < 0 || dwarf_frame_cfa(frame, &ops, &count) != 0 || count == 0)
        return NULL;
    if (count == 1 && ops[0].atom == DW_OP_bregx && fits_offset(ops[0].number2)) {
        rule.cfa_slot = (uint8_t)slot_of_column(arch, ops[0].number);
        rule.cfa_offset = (int32_t)ops[0].number2;
    } else {
        rule.cfa_expression = keep_expression(tables, ops, count);
    }
    for (size_t slot = 0; slot < (rule.is_signal_frame ? arch->register_count : arch->kept_register_count); slot++) {
        struct register_rule *next = &rule.registers[rule.register_count];
        bool is_undefined = false;
        bool found = compile_register(tables, frame, slot == SLOT_PC ? return_column : arch->registers[slot].dwarf,
                                      slot == SLOT_SP, next, &is_undefined);
        /* Only the link register is undefined on purpose. Another may hold the return address for a while. */
        is_undefined &= arch->link_slot == SLOT_NONE || return_column == arch->registers[arch->link_slot].dwarf;
        if (slot == SLOT_PC && !found && !is_undefined) {
            if (arch->link_slot == SLOT_NONE)
                return NULL;
            next->expression = keep_expression(tables, &(Dwarf_Op){DW_OP_regx, (Dwarf_Word)return_column, 0, 0}, 1);
            found = true;
        }
        rule.is_root |= slot == SLOT_PC && is_undefined;
        if (!found)
            continue;
        next->slot = (uint8_t)slot;
        rule.register_count++;
        /* Registers saved below the return address, as a prologue pushes them, are all in the copy if that is. */
        if (next->expression.count || slot == SLOT_SP || next->offset > rule.registers[0].offset)
            rule.is_unusual = true;
        else if (next->offset < rule.lowest_offset)
            rule.lowest_offset = next->offset;
        rule.restored |= (uint16_t)(1U << slot);
    }
    return interner_keep_struct(&tables->rules, &rule, sizeof rule);
}

/* For a stripped Go program. Its calls keep no register, and leave the return address just above the frame.
 * With a link register it is at the frame's bottom, if there is a frame. */
static const struct cfi_rule *compile_go(struct cfi_tables *tables, const struct arch *arch, uint64_t address)
{
    uint32_t frame_size;
    bool is_pushed = arch->link_slot == SLOT_NONE;
    if (!go_table_frame_size(&tables->go, address, &frame_size) || frame_size > INT32_MAX / 2 ||
        (!is_pushed && !frame_size))
        return NULL;
    struct cfi_rule rule;
    memset(&rule, 0, sizeof rule);
    rule.lowest_offset = rule.registers[0].offset = is_pushed ? -arch->word_size : -(int32_t)frame_size;
    rule.cfa_slot = SLOT_SP;
    rule.cfa_offset = (int32_t)frame_size + (is_pushed ? arch->word_size : 0);
    rule.register_count = 1;
    rule.restored = 1U << SLOT_PC;
    return interner_keep_struct(&tables->rules, &rule, sizeof rule);
}

/* For musl and the vdso of aarch64, which give no rule for the code that a signal handler returns to. */
static const struct cfi_rule *compile_signal_return(struct cfi_tables *tables, const struct arch *arch)
{
    struct cfi_rule rule;
    memset(&rule, 0, sizeof rule);
    rule.is_signal_frame = rule.is_unusual = true;
    rule.cfa_slot = SLOT_SP;
    rule.cfa_offset = arch->signal_return.context_offset;
    for (uint8_t slot = 0; slot < arch->register_count; slot++) {
        rule.registers[slot].slot = slot;
        rule.registers[slot].offset = arch->registers[slot].context * arch->word_size;
        rule.register_count++;
    }
    return interner_keep_struct(&tables->rules, &rule, sizeof rule);
}

const struct cfi_rule *cfi_rule_at(struct cfi_tables *tables, struct binary *binary, const struct arch *arch,
                                   uint64_t offset)
{
    uint64_t address;
    const struct elf_file *file = binary->file;
    if (!file || file->header.e_machine != arch->elf_machine || !elf_file_address_at(file, offset, &address))
        return NULL;
    if (!tables->has_eh_frame)
        open_tables(tables, binary);
    Dwarf_Frame *frame = find_frame(tables, binary, address);
    const struct cfi_rule *rule = frame ? compile(tables, frame, arch) : compile_go(tables, arch, address);
    free(frame);
    for (size_t back = 0; !rule && back < arch->signal_return.code.size && back <= offset; back++)
        if (span_starts_with(span_after(file->bytes, offset - back), arch->signal_return.code))
            return compile_signal_return(tables, arch);
    return rule;
}

static inline enum step_result find_register(const struct cfi_rule *frame, const struct register_rule *rule,
                                             const struct expression_inputs *inputs, uint64_t *value)
{
    uint64_t address = inputs->cfa + (uint64_t)(int64_t)rule->offset;
    if (rule->expression.count) {
        bool is_value;
        enum step_result result = expression_evaluate(rule->expression, inputs, value, &is_value);
        if (result != STEP_DONE || is_value)
            return result;
        address = *value;
    }
    /* An epilogue pops a register while the tables still name its slot, which is then below the copy. Where gcc has
     * realigned the frame, they find the slot by a frame pointer that is already the caller's. */
    bool is_popped =
        rule->slot > SLOT_SP && (address < inputs->stack->start ||
                                 (rule->expression.count && !frame->cfa_expression.count && address >= inputs->cfa));
    if (!is_popped)
        return stack_copy_read(inputs->stack, address, value) ? STEP_DONE : STEP_PAST_COPY;
    if (registers_know(inputs->registers, rule->slot)) {
        *value = inputs->registers->values[rule->slot];
        return STEP_DONE;
    }
    return STEP_PAST_COPY;
}

static enum step_result step_in_general(const struct cfi_rule *rule, uint64_t cfa, const struct arch *arch,
                                        const struct stack_copy *stack, struct registers *registers)
{
    struct expression_inputs inputs = {arch, registers, stack, cfa};
    uint64_t values[ARCH_MAX_REGISTERS];
    uint32_t known = (registers->known & ((1U << arch->kept_register_count) - 1)) | 1U << SLOT_SP;
    for (size_t i = 0; i < rule->register_count; i++) {
        unsigned slot = rule->registers[i].slot;
        values[i] = 0;
        enum step_result result = find_register(rule, &rule->registers[i], &inputs, &values[i]);
        if (result != STEP_DONE && slot <= SLOT_SP)
            return result;
        known = result == STEP_DONE ? known | 1U << slot : known & ~(1U << slot);
    }
    registers->values[SLOT_SP] = cfa;
    for (size_t i = 0; i < rule->register_count; i++)
        registers->values[rule->registers[i].slot] = values[i];
    registers->values[SLOT_PC] &= ~stack->signature_bits;
    registers->known = known;
    return STEP_DONE;
}

static inline enum step_result step_from(const struct cfi_rule *rule, uint64_t cfa, const struct arch *arch,
                                         const struct stack_copy *stack, struct registers *registers)
{
    uint64_t unused, at = cfa - stack->start;
    if (rule->is_unusual || !stack_copy_read(stack, cfa + (uint64_t)(int64_t)rule->lowest_offset, &unused) ||
        !stack_copy_read(stack, cfa + (uint64_t)(int64_t)rule->registers[0].offset, &unused))
        return step_in_general(rule, cfa, arch, stack, registers);
    for (size_t i = 0; i < rule->register_count; i++)
        registers->values[rule->registers[i].slot] =
            stack_copy_word(stack, at + (uint64_t)(int64_t)rule->registers[i].offset);
    registers->values[SLOT_PC] &= ~stack->signature_bits;
    registers->values[SLOT_SP] = cfa;
    registers->known = (registers->known & ((1U << arch->kept_register_count) - 1)) | 1U << SLOT_SP | rule->restored;
    return STEP_DONE;
}

bool cfi_step_through(const struct cfi_rule *rule, uint64_t slot, const struct arch *arch,
                      const struct stack_copy *stack, struct registers *registers)
{
    uint64_t cfa = slot - (uint64_t)(int64_t)rule->registers[0].offset;
    if (!rule->cfa_expression.count)
        return step_from(rule, cfa, arch, stack, registers) == STEP_DONE;
    /* A frame that realigns the stack saves the registers where only its frame pointer finds them. */
    *registers = (struct registers){.values[SLOT_SP] = cfa, .known = 1U << SLOT_PC | 1U << SLOT_SP};
    return stack_copy_read(stack, slot, &registers->values[SLOT_PC]);
}

enum step_result cfi_step(const struct cfi_rule *rule, const struct arch *arch, const struct stack_copy *stack,
                          struct registers *registers)
{
    uint64_t cfa;
    if (rule->is_root)
        return STEP_AT_ROOT;
    if (rule->cfa_expression.count) {
        bool is_value;
        enum step_result result = expression_evaluate(
            rule->cfa_expression, &(struct expression_inputs){arch, registers, stack, 0}, &cfa, &is_value);
        if (result != STEP_DONE)
            return result;
    } else if (registers_know(registers, rule->cfa_slot)) {
        cfa = registers->values[rule->cfa_slot] + (uint64_t)(int64_t)rule->cfa_offset;
    } else {
        return STEP_UNKNOWN_REGISTER;
    }
    return step_from(rule, cfa, arch, stack, registers);
}
