#include <elf.h>

#include "fold/arch/code.h"
#include "formats/core/cursor.h"

#define ENDBR64 SPAN("\xf3\x0f\x1e\xfa")

static uint64_t take_displacement(struct cursor *cursor)
{
    return (uint64_t)(int64_t)(int32_t)cursor_u32(cursor);
}

/* The length of a ModRM byte with its SIB byte and displacement. */
static size_t operand_size(struct span code)
{
    struct cursor cursor = cursor_over(code);
    uint8_t modrm = cursor_u8(&cursor), mode = modrm >> 6, base = modrm & 7;
    if (mode == 3)
        return 1;
    bool has_sib = base == 4;
    if (has_sib)
        base = cursor_u8(&cursor) & 7;
    return 1 + has_sib + (mode == 1 ? 1 : mode == 2 || base == 5 ? 4 : 0);
}

static enum call_kind call_before(struct span before, uint64_t return_address, uint64_t *target)
{
    if (before.size >= 5 && before.data[before.size - 5] == '\xe8') {
        struct cursor cursor = cursor_over(span_after(before, before.size - 4));
        *target = return_address + take_displacement(&cursor);
        return CALL_DIRECT;
    }
    for (size_t size = 2; size < LONGEST_CALL && size <= before.size; size++) {
        struct span call = span_after(before, before.size - size);
        if (span_take(&call, SPAN("\xff")) && (call.data[0] & 0x38) == 0x10 && operand_size(call) == call.size)
            return CALL_INDIRECT;
    }
    return CALL_NONE;
}

/* The length of an instruction that compilers schedule among a prologue's and that leaves rsp alone; else 0. */
static size_t harmless_size(uint8_t rex, struct span code)
{
    struct cursor cursor = cursor_over(code);
    uint8_t opcode = cursor_u8(&cursor), modrm = cursor_u8(&cursor);
    if (opcode >= 0xb8 && opcode <= 0xbf && opcode != 0xbc)
        return rex & 8 ? 9 : 5;
    bool to_operand = opcode == 0x89 || opcode == 0x31 || opcode == 0x01 || opcode == 0x29;
    bool to_register = opcode == 0x8b || opcode == 0x8d || opcode == 0x63;
    if (to_operand ? (modrm & 0xc7) == 0xc4 && !(rex & 1) : to_register && (modrm & 0x38) == 0x20 && !(rex & 4))
        return 0;
    return to_operand || to_register || opcode == 0x85 || opcode == 0x39 ? 1 + operand_size(span_after(code, 1)) : 0;
}

static bool read_instruction(struct span *code, struct prologue *prologue)
{
    if (span_take(code, ENDBR64) || span_take(code, SPAN("\x48\x83\x0c\x24\x00")))
        return true;
    if (span_take(code, SPAN("\x48\x89\xe5")) || span_take(code, SPAN("\x48\x8b\xec")))
        return prologue->sets_fp = true;
    bool short_form = span_take(code, SPAN("\x48\x83\xec"));
    struct cursor cursor = cursor_over(*code);
    if (short_form || span_take(code, SPAN("\x48\x81\xec"))) {
        cursor = cursor_over(*code);
        uint32_t size = (uint32_t)cursor_unsigned(&cursor, short_form ? 1 : 4);
        *code = span_after(*code, cursor.offset);
        if (size >= (short_form ? 1U << 7 : 1U << 24))
            return false;
        prologue->depth += size;
        return true;
    }
    if (span_take(code, SPAN("\x48\x83\xc4\x80"))) { /* add $-128, the short way to subtract 128 */
        prologue->depth += 128;
        return true;
    }
    uint8_t opcode = cursor_u8(&cursor), rex = (opcode & 0xf0) == 0x40 ? opcode : 0;
    if (rex)
        opcode = cursor_u8(&cursor);
    size_t size = 1;
    if (opcode >= 0x50 && opcode <= 0x57) {
        prologue->depth += 8;
        if (opcode == 0x55 && !(rex & 1) && !prologue->saved_fp_below)
            prologue->saved_fp_below = prologue->depth;
    } else {
        size = harmless_size(rex, span_after(*code, rex != 0));
    }
    *code = span_after(*code, size + (rex != 0));
    return size;
}

static struct prologue read_prologue(struct span code)
{
    struct prologue prologue = {0};
    for (code = span_head(code, 160); code.size && read_instruction(&code, &prologue);)
        continue;
    return prologue;
}

static bool is_return(struct span code)
{
    return span_starts_with(code, SPAN("\xc3")) || span_starts_with(code, SPAN("\xf3\xc3")) ||
           span_starts_with(code, SPAN("\xc2"));
}

static uint64_t plt_slot(struct span stub, uint64_t address)
{
    struct span rest = stub;
    span_take(&rest, ENDBR64);
    if (span_starts_with(rest, SPAN("\x41\xbb"))) /* mold loads the stub's index first */
        rest = span_after(rest, 6);
    span_take(&rest, SPAN("\xf2"));
    if (!span_take(&rest, SPAN("\xff\x25")) || rest.size < 4)
        return 0;
    struct cursor cursor = cursor_over(rest);
    return address + (stub.size - rest.size) + 4 + take_displacement(&cursor);
}

const struct code_reader *code_reader_for(unsigned machine)
{
    static const struct code_reader x86_64 = {call_before, read_prologue, is_return, plt_slot};
    return machine == EM_X86_64 ? &x86_64 : NULL;
}
