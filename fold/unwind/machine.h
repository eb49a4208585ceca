/* What the unwinder knows of a thread at one frame. */
#pragma once

#include "formats/core/arch/arch.h"

/* The sample's copy of the stack. */
struct stack_copy {
    uint64_t start;
    struct span bytes;
    size_t word_size;
    uint64_t signature_bits; /* those of a return address that are no part of the address */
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

/* `at` counts from the start, and has been checked. */
static inline uint64_t stack_copy_word(const struct stack_copy *stack, uint64_t at)
{
    uint64_t word = 0;
    if (stack->word_size == sizeof word)
        memcpy(&word, stack->bytes.data + at, sizeof word);
    else
        memcpy(&word, stack->bytes.data + at, sizeof(uint32_t));
    return word;
}

static inline bool stack_copy_read(const struct stack_copy *stack, uint64_t address, uint64_t *value)
{
    uint64_t at = address - stack->start;
    if (at >= stack->bytes.size || stack->bytes.size - at < stack->word_size)
        return false;
    *value = stack_copy_word(stack, at);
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

/* SLOT_NONE if the table does not have it. */
static inline unsigned slot_of_column(const struct arch *arch, uint64_t column)
{
    for (unsigned slot = 0; slot < arch->register_count; slot++)
        if (arch->registers[slot].dwarf == column)
            return slot;
    return SLOT_NONE;
}
