/* What the unwinder knows of a thread at one frame. */
#pragma once

#include "formats/core/arch/arch.h"

/* The sample's copy of the stack. */
struct stack_copy {
    uint64_t start;
    struct span bytes;
};

struct registers {
    uint64_t values[ARCH_MAX_REGISTERS]; /* by slot of the architecture's table */
    uint32_t known;                      /* a bit for each slot */
};

enum step_result {
    STEP_DONE,
    STEP_AT_ROOT,
    STEP_PAST_COPY,        /* it needs memory that the sample does not have */
    STEP_UNKNOWN_REGISTER, /* it needs a register whose value has been lost */
    STEP_NO_WAY,
};

static inline bool stack_copy_read(const struct stack_copy *stack, uint64_t address, uint64_t *value)
{
    uint64_t at = address - stack->start;
    if (at >= stack->bytes.size || stack->bytes.size - at < sizeof *value)
        return false;
    memcpy(value, stack->bytes.data + at, sizeof *value);
    return true;
}

static inline bool registers_know(const struct registers *registers, unsigned slot)
{
    return slot < ARCH_MAX_REGISTERS && (registers->known >> slot & 1);
}

static inline void registers_set(struct registers *registers, unsigned slot, uint64_t value)
{
    registers->values[slot] = value;
    registers->known |= 1U << slot;
}

/* ARCH_MAX_REGISTERS if the table does not have it. */
static inline unsigned slot_of_column(const struct arch *arch, uint64_t column)
{
    for (unsigned slot = 0; slot < arch->register_count; slot++)
        if (arch->registers[slot].dwarf == column)
            return slot;
    return ARCH_MAX_REGISTERS;
}
