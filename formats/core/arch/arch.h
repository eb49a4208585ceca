/* All that depends on the processor, one table per architecture.
 *
 * A port is a file here with its table, and a row in arch_rows.def; docs/architecture.md has the checklist. A table
 * with no registers serves only to disassemble. With registers, stacks are copied and unwound by call frame
 * information. With `decode` as well, they are also unwound through code that has none, and PLT stubs get names. The
 * library that runs inside programs is built for the architectures that collect/preload/preload.mk lists, and links
 * their table. */
#pragma once

#include "formats/core/arch/instruction.h"

#define ARCH_MAX_REGISTERS 16
#define ARCH_CALL_ARGUMENTS 6

/* The unwinder follows a few registers, and knows each by its slot: its place in `registers`. */
enum arch_slot {
    SLOT_PC,
    SLOT_SP,
    SLOT_FP,
    SLOT_NONE = ARCH_MAX_REGISTERS,
};

struct arch_register {
    uint8_t perf;    /* bit in sample_regs_user */
    uint8_t dwarf;   /* column in call frame information */
    uint8_t ptrace;  /* index of the word in NT_PRSTATUS */
    uint8_t context; /* index of the word in a signal's mcontext_t */
};

struct arch_system_call {
    unsigned return_slot; /* equals the PC during a call; or SLOT_NONE */
    uint8_t instruction_bytes;
    uint8_t word_count;                                     /* of NT_PRSTATUS */
    uint8_t number, result, arguments[ARCH_CALL_ARGUMENTS]; /* indexes of its words */
};

struct arch {
    const char *name;   /* as uname -m gives it */
    const char *kernel; /* the name of a kernel's architecture that also runs its programs, or NULL */
    uint16_t elf_machine;
    uint8_t word_size;
    struct {
        int arch, mode, syntax; /* capstone's; a syntax of 0 is its default */
    } disassembler;
    uint8_t instruction_alignment;

    size_t register_count;
    struct arch_register registers[ARCH_MAX_REGISTERS]; /* PC, SP, FP, then the others that unwinding may need */
    size_t kept_register_count;                         /* the first so many survive a call */
    size_t context_word_count;   /* the first so many words of an mcontext_t hold every general register */
    unsigned link_slot;          /* where a call leaves the return address, not a kept one; SLOT_NONE if it pushes it */
    bool signs_return_addresses; /* in the bits that no address uses */
    unsigned red_zone;           /* the bytes that a function may use below the stack pointer */
    /* A frame record, as offsets from the frame pointer. With a link register the record may lie anywhere in its frame,
     * so the last is a lower bound. */
    int saved_fp_offset, return_address_offset, caller_sp_offset;

    struct arch_system_call system_call;
    struct {
        struct span code;   /* what a signal handler returns to */
        int context_offset; /* from the stack pointer there to the mcontext_t */
    } signal_return;

    /* Reads the instruction that starts `code`, which stands at `address`. False if it is none, or is cut short. */
    bool (*decode)(struct span code, uint64_t address, struct instruction *instruction);
    bool decodes_addresses; /* every address of code that a program computes is found in one instruction */
};

#define ROW(name) extern const struct arch name;
#include "formats/core/arch/arch_rows.def"
#undef ROW

/* By ELF's e_machine; NULL where there is no table. */
const struct arch *arch_of_machine(unsigned elf_machine);
/* These two give only a table that has registers, or NULL. `kernel` is as uname -m gives it. */
const struct arch *arch_of_program(struct span kernel, size_t word_size);
const struct arch *arch_of_host(void);
/* The sample_regs_user that records every register of the table. */
uint64_t arch_perf_mask(const struct arch *arch);
/* The address of the table entry that the PLT stub at the start of `code` jumps through, or 0. */
uint64_t arch_stub_slot(const struct arch *arch, struct span code, uint64_t address);

/* For decoders. A move to a register that is not followed is left out. */
static inline void instruction_add_move(struct instruction *instruction, struct move move)
{
    if (move.to != SLOT_NONE)
        instruction->moves[instruction->move_count++] = move;
}

/* Where a register stands among those of a sample, which has one word for each bit of `mask`. */
static inline size_t arch_perf_index(const struct arch *arch, uint64_t mask, size_t slot)
{
    return (size_t)__builtin_popcountll(mask & (((uint64_t)1 << arch->registers[slot].perf) - 1));
}
