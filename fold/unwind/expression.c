#include "fold/unwind/expression.h"

#include <dwarf.h>

#include "formats/core/memory.h"

enum {
    MAX_VALUES = 32
};

struct values {
    uint64_t items[MAX_VALUES];
    size_t count;
    bool failed;
};

static void push(struct values *values, uint64_t value)
{
    if (values->count < MAX_VALUES)
        values->items[values->count++] = value;
    else
        values->failed = true;
}

static uint64_t pop(struct values *values)
{
    values->failed |= values->count == 0;
    return values->count ? values->items[--values->count] : 0;
}

static bool apply_binary(uint8_t atom, struct values *values)
{
    uint64_t b = pop(values), a = pop(values);
    int order = COMPARE((int64_t)a, (int64_t)b);
    const struct {
        uint8_t atom;
        uint64_t result;
    } operations[] = {
        {DW_OP_plus, a + b},
        {DW_OP_minus, a - b},
        {DW_OP_mul, a * b},
        {DW_OP_and, a & b},
        {DW_OP_or, a | b},
        {DW_OP_xor, a ^ b},
        {DW_OP_shl, b < 64 ? a << b : 0},
        {DW_OP_shr, b < 64 ? a >> b : 0},
        {DW_OP_eq, order == 0},
        {DW_OP_ne, order != 0},
        {DW_OP_lt, order < 0},
        {DW_OP_le, order <= 0},
        {DW_OP_gt, order > 0},
        {DW_OP_ge, order >= 0},
    };
    for (size_t i = 0; i < COUNT_OF(operations); i++) {
        if (operations[i].atom == atom) {
            push(values, operations[i].result);
            return true;
        }
    }
    return false;
}

static enum step_result push_register(const struct expression_inputs *inputs, uint64_t column, uint64_t offset,
                                      struct values *values)
{
    unsigned slot = slot_of_column(inputs->arch, column);
    if (!registers_know(inputs->registers, slot))
        return STEP_UNKNOWN_REGISTER;
    push(values, inputs->registers->values[slot] + offset);
    return STEP_DONE;
}

static enum step_result apply(const Dwarf_Op *op, const struct expression_inputs *inputs, struct values *values,
                              bool *is_value)
{
    uint8_t atom = op->atom;
    uint64_t top;
    if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31)
        return push_register(inputs, atom - DW_OP_breg0, op->number, values);
    if (atom == DW_OP_bregx)
        return push_register(inputs, op->number, op->number2, values);
    if (atom == DW_OP_regx || (atom >= DW_OP_reg0 && atom <= DW_OP_reg31)) {
        *is_value = true;
        return push_register(inputs, atom == DW_OP_regx ? op->number : (uint64_t)(atom - DW_OP_reg0), 0, values);
    }
    if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31) {
        push(values, atom - DW_OP_lit0);
    } else if (atom >= DW_OP_const1u && atom <= DW_OP_consts) {
        push(values, op->number);
    } else if (atom == DW_OP_call_frame_cfa) {
        push(values, inputs->cfa);
    } else if (atom == DW_OP_plus_uconst) {
        push(values, pop(values) + op->number);
    } else if (atom == DW_OP_deref) {
        if (!stack_copy_read(inputs->stack, pop(values), &top))
            return STEP_PAST_COPY;
        push(values, top);
    } else if (atom == DW_OP_dup) {
        top = pop(values);
        push(values, top);
        push(values, top);
    } else if (atom == DW_OP_drop) {
        pop(values);
    } else if (atom == DW_OP_stack_value) {
        *is_value = true;
    } else if (atom != DW_OP_nop && !apply_binary(atom, values)) {
        return STEP_NO_WAY;
    }
    return STEP_DONE;
}

enum step_result expression_evaluate(struct expression expression, const struct expression_inputs *inputs,
                                     uint64_t *result, bool *is_value)
{
    struct values values = {0};
    *is_value = false;
    for (size_t i = 0; i < expression.count; i++) {
        enum step_result step = apply(&expression.ops[i], inputs, &values, is_value);
        if (step != STEP_DONE)
            return step;
    }
    *result = pop(&values);
    return values.failed ? STEP_NO_WAY : STEP_DONE;
}
