/* Call frame information, as compact rules. libdw is asked once for each address; after that a step is a few loads. */
#pragma once

#include "fold/symbols/binary.h"
#include "fold/symbols/go_table.h"
#include "fold/unwind/expression.h"
#include "formats/core/interner.h"

/* Where a register of the caller is. */
struct register_rule {
    uint8_t slot;
    int32_t offset; /* from the CFA, unless there is an expression */
    struct expression expression;
};

/* The CFA, or canonical frame address, is the caller's stack pointer. */
struct cfi_rule {
    bool is_root, is_signal_frame;
    uint8_t cfa_slot;
    uint8_t register_count;
    bool is_unusual;   /* a register is not simply saved at or below the return address */
    uint16_t restored; /* a bit for each slot in `registers` */
    int32_t cfa_offset, lowest_offset;
    struct expression cfa_expression;                   /* in place of the slot and the offset */
    struct register_rule registers[ARCH_MAX_REGISTERS]; /* the return address first */
};

/* One binary's tables. Starts zeroed. */
struct cfi_tables {
    bool has_eh_frame, has_debug_frame; /* whether each has been looked for */
    struct elf_file *file, *debug_file;
    Dwarf_CFI *eh_frame, *debug_frame;
    Dwarf *dwarf;
    struct go_table go;
    struct interner rules, expressions; /* few are distinct, so they stay in the cache */
};

void cfi_tables_deinit(struct cfi_tables *tables);
/* NULL where the binary has no rule. It lasts as long as the tables. */
const struct cfi_rule *cfi_rule_at(struct cfi_tables *tables, struct binary *binary, const struct arch *arch,
                                   uint64_t offset);
/* Turns `registers` into the caller's. On any result but STEP_DONE they are left as they were. */
enum step_result cfi_step(const struct cfi_rule *rule, const struct arch *arch, const struct stack_copy *stack,
                          struct registers *registers);
/* The same for a frame whose return address has been found at `slot` by other means. */
bool cfi_step_through(const struct cfi_rule *rule, uint64_t slot, const struct arch *arch,
                      const struct stack_copy *stack, struct registers *registers);
