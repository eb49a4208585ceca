/* The format is that of DWARF 5 section 6.4, with the .eh_frame changes of the Linux Standard Base. The tables are
 * those of loaded code, and are trusted as the C++ runtime trusts them. */
#include "collect/preload/heap/frame_rule.h"

#include "collect/preload/machine.h"

/* libgcc's search, which <unwind.h> does not declare. */
struct eh_bases {
    void *text, *data, *function;
};
const void *_Unwind_Find_FDE(void *pc, struct eh_bases *bases);

enum {
    CFA_NOP = 0x00,
    CFA_ADVANCE_LOC1 = 0x02,
    CFA_ADVANCE_LOC2 = 0x03,
    CFA_ADVANCE_LOC4 = 0x04,
    CFA_UNDEFINED = 0x07,
    CFA_REGISTER = 0x09,
    CFA_REMEMBER_STATE = 0x0a,
    CFA_RESTORE_STATE = 0x0b,
    CFA_DEF_CFA = 0x0c,
    CFA_DEF_CFA_REGISTER = 0x0d,
    CFA_DEF_CFA_OFFSET = 0x0e,
    CFA_GNU_ARGS_SIZE = 0x2e,
    /* These hold an operand in their low six bits. */
    CFA_ADVANCE_LOC = 0x40,
    CFA_OFFSET = 0x80,
    CFA_RESTORE = 0xc0,
};

/* Where a register is saved: an offset from the CFA, or one of these. */
enum {
    UNCHANGED = 0,
    UNDEFINED = 1,
    ELSEWHERE = 2,
};

#define WORD ((int64_t)sizeof(uintptr_t))
#define MAX_REMEMBERED 4

struct row {
    uint64_t cfa_register;
    int64_t cfa_offset, fp, return_address;
};

struct program {
    const uint8_t *at;
    uintptr_t location;
    uint64_t code_factor, return_column;
    int64_t data_factor;
    size_t address_size;
    bool has_augmentation;
    struct row row, initial, remembered[MAX_REMEMBERED];
    size_t remembered_count;
};

static uint64_t take_fixed(struct program *program, size_t size)
{
    uint64_t value = 0;
    memcpy(&value, program->at, size);
    program->at += size;
    return value;
}

static uint64_t take_leb(struct program *program, bool is_signed)
{
    uint64_t value = 0;
    unsigned shift = 0;
    uint8_t byte;
    do {
        byte = *program->at++;
        value |= (uint64_t)(byte & 0x7f) << (shift % 64);
        shift += 7;
    } while (byte & 0x80);
    return is_signed && shift < 64 && (byte & 0x40) ? value | UINT64_MAX << shift : value;
}

static uint64_t take_unsigned(struct program *program)
{
    return take_leb(program, false);
}

/* Of a pointer in a DW_EH_PE encoding; 0 where it varies. */
static size_t encoded_size(uint8_t encoding)
{
    static const uint8_t sizes[8] = {sizeof(uintptr_t), 0, 2, 4, 8};
    return sizes[encoding & 7];
}

static bool take_augmentation(struct program *program, const char *letters)
{
    uint64_t size = take_unsigned(program);
    const uint8_t *end = program->at + size;
    for (; *letters; letters++) {
        size_t pointer_size = encoded_size(*program->at++);
        if (*letters == 'R' && pointer_size)
            program->address_size = pointer_size;
        else if (*letters == 'P' && pointer_size)
            program->at += pointer_size;
        else if (*letters != 'L')
            return false; /* such as 'S', a signal frame */
    }
    program->at = end;
    return true;
}

/* Starts after the CIE's length. */
static bool take_cie_header(struct program *program)
{
    take_fixed(program, 4);
    uint64_t version = take_fixed(program, 1);
    const char *augmentation = (const char *)program->at;
    program->at += strlen(augmentation) + 1;
    program->code_factor = take_unsigned(program);
    program->data_factor = (int64_t)take_leb(program, true);
    program->return_column = version == 1 ? take_fixed(program, 1) : take_unsigned(program);
    program->address_size = sizeof(uintptr_t);
    program->has_augmentation = *augmentation == 'z';
    if (version != 1 && version != 3)
        return false;
    return program->has_augmentation ? take_augmentation(program, augmentation + 1) : !*augmentation;
}

/* False for a rule about the stack pointer, which is otherwise the CFA. */
static bool set_saved(struct program *program, uint64_t column, int64_t where)
{
    if (column == MACHINE_DWARF_FP)
        program->row.fp = where;
    else if (column == program->return_column)
        program->row.return_address = where;
    return column != MACHINE_DWARF_SP;
}

static bool run_extended(struct program *program, uint8_t operation)
{
    switch (operation) {
    case CFA_NOP:
        return true;
    case CFA_ADVANCE_LOC1:
    case CFA_ADVANCE_LOC2:
    case CFA_ADVANCE_LOC4:
        program->location += take_fixed(program, (size_t)1 << (operation - CFA_ADVANCE_LOC1)) * program->code_factor;
        return true;
    case CFA_UNDEFINED:
        return set_saved(program, take_unsigned(program), UNDEFINED);
    case CFA_REGISTER: {
        uint64_t column = take_unsigned(program);
        take_unsigned(program);
        return set_saved(program, column, ELSEWHERE);
    }
    case CFA_REMEMBER_STATE:
        if (program->remembered_count == MAX_REMEMBERED)
            return false;
        program->remembered[program->remembered_count++] = program->row;
        return true;
    case CFA_RESTORE_STATE:
        if (program->remembered_count == 0)
            return false;
        program->row = program->remembered[--program->remembered_count];
        return true;
    case CFA_DEF_CFA:
        program->row.cfa_register = take_unsigned(program);
        program->row.cfa_offset = (int64_t)take_unsigned(program);
        return true;
    case CFA_DEF_CFA_REGISTER:
        program->row.cfa_register = take_unsigned(program);
        return true;
    case CFA_DEF_CFA_OFFSET:
        program->row.cfa_offset = (int64_t)take_unsigned(program);
        return true;
    case CFA_GNU_ARGS_SIZE:
        take_unsigned(program);
        return true;
    default: /* such as the mark of a signed return address */
        return false;
    }
}

static bool run_instruction(struct program *program)
{
    uint8_t byte = *program->at++, operand = byte & 0x3f;
    switch (byte & 0xc0) {
    case CFA_ADVANCE_LOC:
        program->location += operand * program->code_factor;
        return true;
    case CFA_OFFSET: {
        int64_t offset = (int64_t)take_unsigned(program) * program->data_factor;
        return set_saved(program, operand, offset < 0 ? offset : ELSEWHERE);
    }
    case CFA_RESTORE:
        return set_saved(program, operand,
                         operand == MACHINE_DWARF_FP ? program->initial.fp : program->initial.return_address);
    default:
        return run_extended(program, byte);
    }
}

static bool run_until(struct program *program, const uint8_t *end, uintptr_t pc)
{
    while (program->at < end && program->location <= pc)
        if (!run_instruction(program))
            return false;
    return true;
}

/* Where the entry that starts at `program->at` ends. */
static const uint8_t *take_length(struct program *program)
{
    uint64_t length = take_fixed(program, 4);
    return program->at + length;
}

static bool find_row(struct program *program, const uint8_t *fde, uintptr_t pc)
{
    program->at = fde;
    const uint8_t *fde_end = take_length(program);
    const uint8_t *cie = fde + 4 - take_fixed(program, 4), *fde_rest = program->at;

    program->at = cie;
    const uint8_t *cie_end = take_length(program);
    if (!take_cie_header(program) || !run_until(program, cie_end, pc))
        return false;
    program->initial = program->row;

    program->at = fde_rest + 2 * program->address_size;
    uint64_t skipped = program->has_augmentation ? take_unsigned(program) : 0;
    program->at += skipped;
    return run_until(program, fde_end, pc);
}

static struct frame_rule compact(struct row row)
{
    if (row.return_address == UNDEFINED)
        return (struct frame_rule){.kind = RULE_LAST};
    struct frame_rule rule = {
        .kind = row.cfa_register == MACHINE_DWARF_SP ? RULE_FROM_SP : RULE_FROM_FP,
        .saved_fp_words = (uint32_t)(-row.fp / WORD),
        .frame_words = (uint32_t)(row.cfa_offset / WORD),
    };
    bool fits = (row.cfa_register == MACHINE_DWARF_SP || row.cfa_register == MACHINE_DWARF_FP) &&
                row.return_address == (MACHINE_HAS_LINK_REGISTER && row.fp ? row.fp + WORD : -WORD) &&
                rule.saved_fp_words * -WORD == row.fp && rule.frame_words * WORD == row.cfa_offset;
    return fits ? rule : (struct frame_rule){.kind = RULE_COMPLEX};
}

struct frame_rule frame_rule_find(uintptr_t return_address)
{
    struct eh_bases bases;
    const uint8_t *fde = _Unwind_Find_FDE((void *)(return_address - 1), &bases);
    /* With a link register, a frame record does not tell where its frame ends. libgcc knows the return from a signal.
     */
    if (!fde && MACHINE_HAS_LINK_REGISTER)
        return (struct frame_rule){.kind = RULE_COMPLEX};
    if (!fde)
        return (struct frame_rule){.kind = RULE_GUESSED, .saved_fp_words = 2, .frame_words = 2};
    struct program program = {.location = (uintptr_t)bases.function};
    if (!find_row(&program, fde, return_address - 1))
        return (struct frame_rule){.kind = RULE_COMPLEX};
    return compact(program.row);
}
