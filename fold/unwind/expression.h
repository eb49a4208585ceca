/* The DWARF expressions that call frame information uses for PLT stubs, signal frames and realigned stacks. */
#pragma once

#include <elfutils/libdw.h>

#include "fold/unwind/machine.h"

struct expression {
    const Dwarf_Op *ops;
    size_t count;
};

struct expression_inputs {
    const struct arch *arch;
    const struct registers *registers;
    const struct stack_copy *stack;
    uint64_t cfa;
};

/* `*is_value` is set where the result is the value itself rather than its address. */
enum step_result expression_evaluate(struct expression expression, const struct expression_inputs *inputs,
                                     uint64_t *result, bool *is_value);
