#include "fold/runtimes/jit/code.h"

#include <stdlib.h>

#include "fold/runtimes/jit/leave.h"
#include "formats/core/names/runtime_names.h"

static bool ends_call(const struct generated_code *generated, const struct arch *arch, uint64_t offset)
{
    const struct jit_code *description = &((const struct code *)generated)->description;
    uint64_t end = offset + 1;
    if (!arch || !arch->decode || description->bytes.size == 0 || end == description->head.detour)
        return description->head.shape != JIT_JVM_METHOD && description->head.shape != JIT_V8_BYTECODE;
    struct instruction call;
    for (size_t size = 1; size <= LONGEST_CALL && size <= end; size++)
        if (arch->decode(span_head(span_after(description->bytes, end - size), size), end - size, &call) &&
            call.flow == FLOW_CALL && call.size == size)
            return true;
    return false;
}

struct code *code_create(struct span text, uint64_t start)
{
    struct code *code = memory_alloc(1, sizeof *code);
    text.data = memory_copy(text.data, text.size);
    code->text = text;
    jit_code_take(&text, &code->description);
    struct jit_head *head = &code->description.head;
    head->start = start;
    code->generated = (struct generated_code){head->start, head->start + head->size, jit_shape_is_jvm(head->shape),
                                              ends_call, .step = leave_frame};
    code->tracer.function = code->description.bytes;
    struct jit_scope own = {0};
    struct v8_name name;
    jit_code_scope(&code->description, 0, &own);
    code->is_v8 = head->shape == JIT_PLAIN && name_parse_v8(jit_code_text(&code->description, own.name), &name);
    code->borrows_frame = code->is_v8 && name.tier == '^';
    code->is_builtin = code->is_v8 && name.kind == V8_OWN;
    code->is_interpreter =
        head->shape == JIT_JVM_INTERPRETER ||
        (code->is_builtin && span_starts_with(name.name, SPAN("Builtin:InterpreterEntryTrampoline")));
    return code;
}

void code_destroy(struct code *code)
{
    struct map_entry entry;
    for (size_t position = 0; map_next(&code->names, &position, &entry);)
        free((void *)entry.value);
    map_deinit(&code->names);
    map_deinit(&code->generated.sites);
    tracer_deinit(&code->tracer);
    cfi_tables_deinit(&code->tables);
    binary_destroy(code->image);
    free((char *)code->text.data);
    free(code);
}
