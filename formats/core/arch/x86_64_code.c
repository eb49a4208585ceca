/* capstone is not used here. Version 4 rejects much of AVX-512, which hand-written code is full of, while the length of
 * such an instruction follows from its encoding alone. */
#include "formats/core/arch/x86_64_code.h"

#include "formats/core/arch/arch.h"
#include "formats/core/cursor.h"

enum {
    REX_B = 1,
    REX_X = 2,
    REX_R = 4,
    REX_W = 8,
    ESCAPE = 0x0f,
    MAP_0F = 0x100,
    MAP_0F3A = 0x300,
};

struct mode {
    int32_t word;
    /* By the number of a register in an instruction: rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8 to r15. */
    uint8_t slots[16];
};

static const struct mode mode_64 = {8, {8, 9, 10, 3, SLOT_SP, SLOT_FP, SLOT_NONE, 11, 12, 13, 14, 15, 4, 5, 6, 7}};
static const struct mode mode_32 = {4, {6, 7, 8, 3, SLOT_SP, SLOT_FP, 4, 5}};

/* What follows each opcode, sixteen to a row:
 *     .  nothing               m  a ModRM operand             p  it is a prefix
 *     b  a byte                B  an operand and a byte       x  it is no instruction
 *     z  two or four bytes     Z  an operand and those        v  two, four or eight bytes
 *     w  two bytes             e  three bytes                 q  an address */
// clang-format off
static const char forms[] = "mmmmbzxxmmmmbzxx" "mmmmbzxxmmmmbzxx" "mmmmbzpxmmmmbzpx" "mmmmbzpxmmmmbzpx"
                            "pppppppppppppppp" "................" "xxxmppppzZbB...." "bbbbbbbbbbbbbbbb"
                            "BZxBmmmmmmmmmmmm" "..........x....." "qqqq....bz......" "bbbbbbbbvvvvvvvv"
                            "BBw.xxBZe.w..bx." "mmmmxxx.mmmmmmmm" "bbbbbbbbzzxb...." "p.pp..mm......mm"
                            /* After 0f */
                            "mmmmx.....x.xm.B" "mmmmmmmmmmmmmmmm" "mmmmxxxxmmmmmmmm" "......x.xxxxxxxx"
                            "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "BBBBmmm.mmmmmmmm"
                            "zzzzzzzzzzzzzzzz" "mmmmmmmmmmmmmmmm" "...mBmmm...mBmmm" "mmmmmmmmmmBmmmmm"
                            "mmBmBBBm........" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm";
// clang-format on

struct encoding {
    const struct mode *mode;
    unsigned opcode; /* with its map's number above the low byte */
    uint8_t rex;
    bool is_16_bit, is_vector, has_other_address;
    uint8_t extension; /* the three bits of ModRM that name a register, or extend the opcode */
    uint8_t reg, rm;   /* slots; `rm` is SLOT_NONE for memory */
    uint8_t base;      /* of a memory operand that is a register and a displacement; else SLOT_NONE */
    bool is_relative;  /* the displacement counts from the next instruction */
    int32_t displacement;
    int64_t immediate;
};

static int64_t take_signed(struct cursor *cursor, unsigned size)
{
    unsigned unused = 64 - 8 * size;
    return size ? (int64_t)(cursor_unsigned(cursor, size) << unused) >> unused : 0;
}

static uint8_t slot_of(const struct encoding *encoding, unsigned bits, unsigned rex_bit)
{
    return encoding->mode->slots[(bits & 7) | (encoding->rex & rex_bit ? 8 : 0)];
}

/* In 32-bit mode the bytes of REX are inc and dec. */
static int form_of(const struct encoding *encoding, unsigned opcode)
{
    if (opcode >= sizeof forms - 1)
        return (opcode & ~0xffU) == MAP_0F3A ? 'B' : 'm';
    return encoding->mode == &mode_32 && (opcode & ~0xfU) == 0x40 ? '.' : forms[opcode];
}

static void take_opcode(struct cursor *cursor, struct encoding *encoding)
{
    uint8_t byte;
    while (form_of(encoding, byte = cursor_u8(cursor)) == 'p') {
        encoding->rex = (byte & 0xf0) == 0x40 ? byte : 0;
        encoding->is_16_bit |= byte == 0x66;
        encoding->has_other_address |= byte == 0x64 || byte == 0x65 || byte == 0x67;
    }
    unsigned map = 0;
    encoding->is_vector = byte == 0xc4 || byte == 0xc5 || byte == 0x62; /* VEX and EVEX */
    if (encoding->is_vector) {
        uint8_t first = cursor_u8(cursor);
        map = byte == 0xc5 ? 1 : first & 7;
        cursor_bytes(cursor, byte == 0xc5 ? 0 : byte == 0xc4 ? 1 : 2);
        byte = cursor_u8(cursor);
    } else if (byte == ESCAPE) {
        byte = cursor_u8(cursor);
        map = byte == 0x38 ? 2 : byte == 0x3a ? 3 : 1;
        byte = map > 1 ? cursor_u8(cursor) : byte;
    }
    encoding->opcode = map << 8 | byte;
}

static void take_operand(struct cursor *cursor, struct encoding *encoding)
{
    uint8_t modrm = cursor_u8(cursor), mode = modrm >> 6, base = modrm & 7;
    encoding->extension = modrm >> 3 & 7;
    encoding->reg = slot_of(encoding, encoding->extension, REX_R);
    if (mode == 3) {
        encoding->rm = slot_of(encoding, base, REX_B);
        return;
    }
    bool has_sib = base == 4, has_index = false;
    if (has_sib) {
        uint8_t sib = cursor_u8(cursor);
        base = sib & 7;
        has_index = slot_of(encoding, sib >> 3, REX_X) != SLOT_SP;
    }
    bool has_base = mode != 0 || base != 5;
    encoding->displacement = (int32_t)take_signed(cursor, mode == 1 ? 1 : mode == 2 || !has_base ? 4 : 0);
    encoding->is_relative = !has_base && !has_sib && encoding->mode == &mode_64;
    if (has_base && !has_index && !encoding->has_other_address)
        encoding->base = slot_of(encoding, base, REX_B);
}

static bool take_encoding(struct cursor *cursor, const struct mode *mode, struct encoding *encoding)
{
    *encoding = (struct encoding){.mode = mode, .reg = SLOT_NONE, .rm = SLOT_NONE, .base = SLOT_NONE};
    take_opcode(cursor, encoding);
    unsigned opcode = encoding->opcode;
    int form = form_of(encoding, opcode);
    if (form == 'm' || form == 'B' || form == 'Z')
        take_operand(cursor, encoding);
    if ((opcode == 0xf6 || opcode == 0xf7) && encoding->extension < 2) /* test */
        form = opcode == 0xf6 ? 'B' : 'Z';
    unsigned natural = encoding->is_16_bit && !(encoding->rex & REX_W) ? 2 : 4;
    static const uint8_t sizes[128] = {['b'] = 1, ['B'] = 1, ['w'] = 2, ['e'] = 3};
    encoding->immediate = take_signed(cursor, form == 'v' && (encoding->rex & REX_W)      ? 8
                                              : form == 'v' || form == 'z' || form == 'Z' ? natural
                                              : form == 'q'                               ? (unsigned)mode->word
                                                                                          : sizes[form]);
    return form != 'x' && !cursor->failed;
}

static void add_push(const struct encoding *encoding, struct instruction *instruction, uint8_t from)
{
    instruction_add_move(instruction, (struct move){MOVE_COPY, SLOT_SP, SLOT_SP, -encoding->mode->word});
    instruction_add_move(instruction, (struct move){MOVE_STORE, SLOT_SP, from, 0});
}

static void add_pop(const struct encoding *encoding, struct instruction *instruction, uint8_t to)
{
    instruction_add_move(instruction, (struct move){MOVE_LOAD, to, SLOT_SP, 0});
    if (to != SLOT_SP)
        instruction_add_move(instruction, (struct move){MOVE_COPY, SLOT_SP, SLOT_SP, encoding->mode->word});
}

static bool add_stack_moves(const struct encoding *encoding, struct instruction *instruction)
{
    unsigned opcode = encoding->opcode;
    if (opcode >= 0x50 && opcode < 0x60) {
        (opcode < 0x58 ? add_push : add_pop)(encoding, instruction, slot_of(encoding, opcode, REX_B));
    } else if (opcode == 0x68 || opcode == 0x6a || opcode == 0x9c || opcode == 0xe8 ||
               (opcode == 0xff && encoding->extension == 6)) {
        add_push(encoding, instruction, encoding->rm);
    } else if (opcode == 0x8f || opcode == 0x9d) {
        add_pop(encoding, instruction, encoding->rm);
    } else if (opcode == 0xc9) { /* leave */
        instruction_add_move(instruction, (struct move){MOVE_COPY, SLOT_SP, SLOT_FP, 0});
        add_pop(encoding, instruction, SLOT_FP);
    } else if (opcode == 0xc8) { /* enter */
        add_push(encoding, instruction, SLOT_FP);
        instruction_add_move(instruction, (struct move){MOVE_COPY, SLOT_FP, SLOT_SP, 0});
        instruction_add_move(instruction,
                             (struct move){MOVE_COPY, SLOT_SP, SLOT_SP, -(int32_t)(encoding->immediate & 0xffff)});
    }
    return instruction->move_count;
}

/* mov, lea, and add and sub of a constant, on whole registers. */
static bool add_exact_move(const struct encoding *encoding, struct instruction *instruction)
{
    unsigned opcode = encoding->opcode;
    uint8_t reg = encoding->reg, rm = encoding->rm, base = encoding->base;
    bool has_constant = (opcode == 0x81 || opcode == 0x83) && encoding->immediate != INT32_MIN;
    int32_t constant = (int32_t)encoding->immediate, displacement = encoding->displacement;
    if (opcode == 0x89 && base != SLOT_NONE)
        instruction_add_move(instruction, (struct move){MOVE_STORE, base, reg, displacement});
    else if (opcode == 0x89)
        instruction_add_move(instruction, (struct move){MOVE_COPY, rm, reg, 0});
    else if ((opcode == 0x8b || opcode == 0x8d) && base != SLOT_NONE)
        instruction_add_move(instruction,
                             (struct move){opcode == 0x8b ? MOVE_LOAD : MOVE_COPY, reg, base, displacement});
    else if (opcode == 0x8b)
        instruction_add_move(instruction, (struct move){MOVE_COPY, reg, rm, 0});
    else if (has_constant && (encoding->extension == 0 || encoding->extension == 5))
        instruction_add_move(instruction, (struct move){MOVE_COPY, rm, rm, encoding->extension ? -constant : constant});
    return instruction->move_count;
}

/* The register that another instruction overwrites. Writes to a byte, and those of vector instructions and of the
 * rarer ones, are passed over: they hit no register that still holds an address in the stack. */
static uint8_t overwritten(const struct encoding *encoding)
{
    unsigned opcode = encoding->opcode;
    if (opcode < 0x38 && opcode % 2) /* add, or, adc, sbb, and, sub, xor */
        return opcode % 8 == 1 ? encoding->rm : opcode % 8 == 3 ? encoding->reg : encoding->mode->slots[0];
    if ((opcode & ~7U) == 0xb8 || (opcode & ~0xfU) == 0x40) /* mov of a constant, inc, dec */
        return slot_of(encoding, opcode, REX_B);
    switch (opcode) {
    case 0x81:
    case 0x83:
        return encoding->extension == 7 ? SLOT_NONE : encoding->rm;
    case 0xf7: /* not, neg */
        return encoding->extension == 2 || encoding->extension == 3 ? encoding->rm : SLOT_NONE;
    case 0x89:
    case 0xc1:
    case 0xc7:
    case 0xd1:
    case 0xd3:
    case 0xff:
        return encoding->rm;
    case 0x63:
    case 0x69:
    case 0x6b:
    case 0x8b:
    case 0x8d:
    case MAP_0F | 0x40 ... MAP_0F | 0x4f:
    case MAP_0F | 0xaf:
    case MAP_0F | 0xb6 ... MAP_0F | 0xb8:
    case MAP_0F | 0xbc ... MAP_0F | 0xbf:
        return encoding->reg;
    default:
        return SLOT_NONE;
    }
}

static void add_moves(const struct encoding *encoding, struct instruction *instruction)
{
    bool is_whole = encoding->mode == &mode_32 ? !encoding->is_16_bit : encoding->rex & REX_W;
    if (add_stack_moves(encoding, instruction) || (is_whole && add_exact_move(encoding, instruction)))
        return;
    instruction_add_move(instruction, (struct move){MOVE_COPY, overwritten(encoding), SLOT_NONE, 0});
    if (encoding->opcode == 0x87) { /* xchg */
        instruction_add_move(instruction, (struct move){MOVE_COPY, encoding->reg, SLOT_NONE, 0});
        instruction_add_move(instruction, (struct move){MOVE_COPY, encoding->rm, SLOT_NONE, 0});
    }
}

static enum flow flow_of(const struct encoding *encoding)
{
    switch (encoding->opcode) {
    case 0x70 ... 0x7f:
    case 0xe0 ... 0xe3:
    case MAP_0F | 0x80 ... MAP_0F | 0x8f:
        return FLOW_BRANCH;
    case 0xe8: /* A call of the next instruction only pushes its address. */
        return encoding->immediate || encoding->mode == &mode_64 ? FLOW_CALL : FLOW_NEXT;
    case 0xe9:
    case 0xeb:
        return FLOW_JUMP;
    case 0xff:
        return encoding->extension == 2 ? FLOW_CALL : encoding->extension == 4 ? FLOW_JUMP : FLOW_NEXT;
    case 0xc2:
    case 0xc3:
        return FLOW_RETURN;
    case 0xca ... 0xcc:
    case 0xcf:
    case 0xf4:
    case MAP_0F | 0x0b:
    case MAP_0F | 0xb9:
        return FLOW_STOP;
    case 0x90:
    case MAP_0F | 0x1f:
        return FLOW_PADDING;
    default:
        return FLOW_NEXT;
    }
}

static bool decode(const struct mode *mode, struct span code, uint64_t address, struct instruction *instruction)
{
    struct cursor cursor = cursor_over(span_head(code, LONGEST_INSTRUCTION));
    struct encoding encoding;
    if (!take_encoding(&cursor, mode, &encoding))
        return false;
    *instruction = (struct instruction){.size = (uint8_t)cursor.offset};
    if (encoding.is_vector)
        return true;
    instruction->flow = flow_of(&encoding);
    if (instruction->flow == FLOW_NEXT) {
        add_moves(&encoding, instruction);
        instruction->relative_address =
            encoding.is_relative ? address + cursor.offset + (uint64_t)encoding.displacement : 0;
        instruction->constant = (uint64_t)(encoding.immediate ? encoding.immediate : encoding.displacement);
    } else if (instruction->flow >= FLOW_CALL && instruction->flow <= FLOW_JUMP) {
        instruction->is_direct = encoding.opcode != 0xff;
        if (instruction->is_direct || encoding.is_relative)
            instruction->target = address + cursor.offset +
                                  (uint64_t)(instruction->is_direct ? encoding.immediate : encoding.displacement);
    }
    return true;
}

bool x86_64_decode(struct span code, uint64_t address, struct instruction *instruction)
{
    return decode(&mode_64, code, address, instruction);
}

bool i386_decode(struct span code, uint64_t address, struct instruction *instruction)
{
    return decode(&mode_32, code, address, instruction);
}
