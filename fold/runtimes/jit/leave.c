/* At a call, a runtime's own rule holds: a frame pointer, or a frame's size. But a sample may stop a thread before its
 * frame is made or after it is gone, and that rule then passes over the caller. So where the thread stands, the machine
 * code is traced. Every result must be the address after a call, or the stack is truncated. */
#include "fold/runtimes/jit/leave.h"

#include "fold/runtimes/jit/tables.h"
#include "fold/unwind/recover.h"
#include "formats/recording/jvm_frame.h"

enum {
    WORD = sizeof(uint64_t),
    PERF_R13 = 21,
    V8_FRAME_BYTECODE = 4, /* in words below the frame pointer */
};

static bool accept(const struct unwind_input *input, const struct registers *caller, struct registers *registers)
{
    bool fits = caller->values[SLOT_SP] >= registers->values[SLOT_SP] &&
                recover_is_return_address(input, caller->values[SLOT_PC]);
    if (fits)
        *registers = *caller;
    return fits;
}

static const struct traced_rule *trace(const struct unwind_input *input, struct site *site, enum trace_kind kind,
                                       bool is_exact)
{
    struct code *code = code_of(site);
    sites_code(input->sites, site);
    if (!(site->code->traced >> kind & 1)) {
        site->code->traced |= (uint8_t)(1U << kind);
        site->code->rules[kind] =
            kind == TRACE_UNTIL_RETURN
                ? tracer_rule_until_return(&code->tracer, site->offset, !is_exact)
                : tracer_rule_since_entry(&code->tracer, code->description.head.entry, site->offset);
    }
    return site->code->rules[kind];
}

static bool follow(const struct unwind_input *input, const struct traced_rule *rule, struct registers *registers)
{
    struct registers caller = *registers;
    return rule && rule->is_sure && traced_step(rule, input->sites->arch, &input->stack, &caller) == STEP_DONE &&
           accept(input, &caller, registers);
}

static bool is_in_code(const struct unwind_input *input, uint64_t slot)
{
    uint64_t word;
    return stack_copy_read(&input->stack, slot, &word) && address_space_find(input->space, word);
}

static enum step_result leave_plain(const struct unwind_input *input, struct site *site, bool is_exact,
                                    struct registers *registers)
{
    struct code *code = code_of(site);
    uint64_t sp = registers->values[SLOT_SP];
    if (!site->rule)
        site->rule = tables_rule_at(code, input->sites->arch, site->offset);
    struct registers caller = *registers;
    if (site->rule && cfi_step(site->rule, input->sites->arch, &input->stack, &caller) == STEP_DONE &&
        accept(input, &caller, registers))
        return STEP_DONE;
    if (code->borrows_frame && recover_from_top_of_stack(input, registers))
        return STEP_DONE;
    if (code->borrows_frame || (code->is_v8 && !is_exact))
        return recover_by_frame_pointer(input, registers);
    if (code->description.bytes.size == 0)
        return is_exact && (is_in_code(input, sp) || is_in_code(input, sp + WORD))
                   ? STEP_NO_WAY
                   : recover_by_frame_pointer(input, registers);
    if (tracer_has_frame_record(&code->tracer, code->description.head.entry, site->offset))
        return recover_by_frame_pointer(input, registers);
    const struct traced_rule *since_entry = trace(input, site, TRACE_SINCE_ENTRY, is_exact);
    if (follow(input, trace(input, site, TRACE_UNTIL_RETURN, is_exact), registers) ||
        follow(input, since_entry, registers))
        return STEP_DONE;
    /* Code that its entry does not lead to is entered with a frame: a handler, or the optimized form of a running loop.
     * A builtin does not show, so the frame pointer can at worst give its time to the caller's caller. */
    return since_entry && !code->is_builtin ? STEP_NO_WAY : recover_by_frame_pointer(input, registers);
}

/* What the word so far below the frame pointer points to, if that has this shape; or NULL. */
static struct code *function_of_frame(const struct unwind_input *input, uint64_t fp, uint64_t words,
                                      enum jit_shape shape)
{
    uint64_t address;
    struct code *code = stack_copy_read(&input->stack, fp - words * WORD, &address)
                            ? (struct code *)address_space_find_generated(input->space, address)
                            : NULL;
    return code && code->description.head.shape == shape ? code : NULL;
}

static enum step_result leave_v8_interpreter(const struct unwind_input *input, struct site_frame *frame, bool is_exact,
                                             struct registers *registers)
{
    uint64_t sp = registers->values[SLOT_SP], fp = registers->values[SLOT_FP];
    enum step_result result = leave_plain(input, frame->site, is_exact, registers);
    struct code *function = function_of_frame(input, fp, V8_FRAME_BYTECODE, JIT_V8_BYTECODE);
    bool is_own_frame = result == STEP_DONE ? registers->values[SLOT_SP] > fp : !is_exact;
    if (!is_own_frame || fp < sp + (uint64_t)V8_FRAME_BYTECODE * WORD)
        frame->site = sites_in_generated(input->sites, frame->site->generated, OFFSET_BETWEEN_FUNCTIONS);
    else if (function)
        frame->site = sites_in_generated(input->sites, &function->generated, 0);
    return result;
}

/* The return address and the caller's frame pointer are a frame's last two words. */
static enum step_result leave_by_size(const struct unwind_input *input, uint32_t size, struct registers *registers)
{
    struct registers caller = {0};
    uint64_t end = registers->values[SLOT_SP] + size, pc, fp;
    if (!stack_copy_read(&input->stack, end - WORD, &pc) ||
        !stack_copy_read(&input->stack, end - 2 * (uint64_t)WORD, &fp))
        return size > WORD ? STEP_PAST_COPY : STEP_NO_WAY;
    registers_set(&caller, SLOT_PC, pc);
    registers_set(&caller, SLOT_SP, end);
    registers_set(&caller, SLOT_FP, fp);
    return accept(input, &caller, registers) ? STEP_DONE : STEP_NO_WAY;
}

static enum step_result leave_compiled(const struct unwind_input *input, struct site_frame *frame, bool is_exact,
                                       struct registers *registers)
{
    struct site *site = frame->site;
    const struct jit_head *head = &code_of(site)->description.head;
    uint64_t pc;
    if (is_exact && (follow(input, trace(input, site, TRACE_SINCE_ENTRY, true), registers) ||
                     follow(input, trace(input, site, TRACE_UNTIL_RETURN, true), registers)))
        return STEP_DONE;
    if (is_exact && site->offset <= head->entry)
        return recover_from_top_of_stack(input, registers) ? STEP_DONE : STEP_NO_WAY;
    if (!is_exact && site->offset + 1 == head->detour &&
        stack_copy_read(&input->stack, registers->values[SLOT_SP] + head->detour_slot, &pc) &&
        pc - head->start - 1 < head->size)
        frame->site = sites_in_generated(input->sites, site->generated, pc - head->start - 1);
    return leave_by_size(input, head->frame_size, registers);
}

static enum step_result leave_stub(const struct unwind_input *input, struct site *site, bool is_exact,
                                   struct registers *registers)
{
    if (!is_exact)
        return recover_by_frame_pointer(input, registers);
    return follow(input, trace(input, site, TRACE_UNTIL_RETURN, true), registers) ||
                   recover_from_top_of_stack(input, registers)
               ? STEP_DONE
               : STEP_NO_WAY;
}

/* While the interpreter enters a method, the frame pointer is still the caller's, or anything if that is compiled. A
 * frame that is the innermost has only values above the stack pointer, and perhaps the start of the next frame. */
static bool is_innermost(const struct unwind_input *input, uint64_t sp, uint64_t fp)
{
    uint64_t word;
    for (uint64_t slot = sp + 2 * (uint64_t)WORD; slot + (uint64_t)JVM_FRAME_WORDS * WORD < fp; slot += WORD)
        if (!stack_copy_read(&input->stack, slot, &word) ||
            (address_space_find_generated(input->space, word - 1) && recover_is_return_address(input, word)))
            return false;
    return true;
}

/* r13 holds the running frame's bytecode, and until that frame is made, the caller's stack pointer. 0 if unknown. */
static uint64_t r13_of(const struct arch *arch, const struct registers *registers)
{
    for (unsigned slot = 0; slot < arch->register_count; slot++)
        if (arch->registers[slot].perf == PERF_R13 && registers_know(registers, slot))
            return registers->values[slot];
    return 0;
}

static enum step_result leave_interpreter(const struct unwind_input *input, struct site_frame *frame, bool is_exact,
                                          struct registers *registers)
{
    uint64_t sp = registers->values[SLOT_SP], fp = registers->values[SLOT_FP];
    uint64_t bytecode = is_exact ? r13_of(input->sites->arch, registers) : 0, caller_sp = bytecode;
    struct registers caller = *registers;
    enum step_result result = recover_by_frame_pointer(input, &caller);
    if (result != STEP_DONE)
        return result;
    stack_copy_read(&input->stack, fp - (uint64_t)JVM_FRAME_CALLER_SP * WORD, &caller_sp);
    if (!bytecode)
        stack_copy_read(&input->stack, fp - (uint64_t)JVM_FRAME_BYTECODE * WORD, &bytecode);
    if (caller_sp <= fp || (is_exact && !is_innermost(input, sp, fp)))
        return STEP_NO_WAY;
    struct code *method = function_of_frame(input, fp, JVM_FRAME_METHOD, JIT_JVM_METHOD);
    if (method) {
        uint64_t offset = bytecode - method->description.head.base;
        frame->site = sites_in_generated(input->sites, &method->generated, offset <= UINT16_MAX ? offset : 0);
    } else if (fp < sp + (uint64_t)JVM_FRAME_WORDS * WORD) {
        frame->site = sites_in_generated(input->sites, frame->site->generated, OFFSET_BETWEEN_FUNCTIONS);
    }
    caller.values[SLOT_SP] = caller_sp;
    return accept(input, &caller, registers) ? STEP_DONE : STEP_NO_WAY;
}

bool leave_may_skip_caller(const struct sites *sites, const struct site *site)
{
    struct code *code = code_of(site);
    code->tracer.arch = sites->arch;
    return code->description.head.shape == JIT_JVM_COMPILED &&
           !(sites->arch && sites->arch->decode &&
             tracer_has_frame_record(&code->tracer, code->description.head.entry, site->offset));
}

enum step_result leave_frame(const struct unwind_input *input, struct site_frame *frame, bool is_exact,
                             struct registers *registers)
{
    struct code *code = code_of(frame->site);
    code->tracer.arch = input->sites->arch;
    if (!code->tracer.arch->decode)
        return STEP_NO_WAY;
    switch (code->description.head.shape) {
    case JIT_PLAIN:
        return code->is_interpreter ? leave_v8_interpreter(input, frame, is_exact, registers)
                                    : leave_plain(input, frame->site, is_exact, registers);
    case JIT_JVM_COMPILED:
        return leave_compiled(input, frame, is_exact, registers);
    case JIT_JVM_STUB:
        return leave_stub(input, frame->site, is_exact, registers);
    case JIT_JVM_INTERPRETER:
        return leave_interpreter(input, frame, is_exact, registers);
    default:
        return STEP_NO_WAY;
    }
}
