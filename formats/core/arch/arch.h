/* All that depends on the processor, one table per architecture. */
#pragma once

#include "formats/core/span.h"

#define ARCH_MAX_REGISTERS 16

/* The unwinder follows a few registers, and knows them by their place in `registers`. */
enum arch_slot {
    SLOT_PC,
    SLOT_SP,
    SLOT_FP,
};

struct arch_register {
    uint8_t perf;   /* bit in sample_regs_user */
    uint8_t dwarf;  /* column in call frame information */
    uint8_t ptrace; /* index of the word in NT_PRSTATUS */
};

struct arch {
    const char *name; /* as uname -m gives it */
    uint16_t elf_machine;
    size_t register_count;
    struct arch_register registers[ARCH_MAX_REGISTERS]; /* PC, SP, FP, then the others that unwinding may need */
    size_t kept_register_count;                         /* the first so many survive a call */
    unsigned system_call_return_slot;                   /* equals the PC while a thread is in a system call */
    /* A frame record, as offsets from the frame pointer. */
    int saved_fp_offset, return_address_offset, caller_sp_offset;
};

extern const struct arch arch_x86_64;

/* NULL where there is no table. */
const struct arch *arch_named(struct span name);
const struct arch *arch_of_host(void);
/* The sample_regs_user that records every register of the table. */
uint64_t arch_perf_mask(const struct arch *arch);

/* Where a register stands among those of a sample, which has one word for each bit of `mask`. */
static inline size_t arch_perf_index(const struct arch *arch, uint64_t mask, size_t slot)
{
    return (size_t)__builtin_popcountll(mask & (((uint64_t)1 << arch->registers[slot].perf) - 1));
}
