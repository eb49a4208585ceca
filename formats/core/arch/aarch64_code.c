/* The groups and their fields are those of the A64 instruction set's encoding. Instructions that sign or authenticate a
 * return address count as leaving it unchanged, since the unwinder takes the signature off anyway. */
#include "formats/core/arch/aarch64_code.h"

#include "formats/core/arch/arch.h"
#include "formats/core/cursor.h"

enum {
    SIZE = 4,
    WORD = 8,
    LINK = 30,
    SP_OR_ZERO = 31,
    /* The lowest bits of the fields that name a register. */
    RD = 0,
    RN = 5,
    RT2 = 10,
    RM = 16,
};

static uint32_t bits(uint32_t word, unsigned lowest, unsigned count)
{
    return word >> lowest & ((1U << count) - 1);
}

static int32_t signed_bits(uint32_t word, unsigned lowest, unsigned count)
{
    return (int32_t)(word << (32 - lowest - count)) >> (32 - count);
}

/* For a field in which 31 is the stack pointer. */
static uint8_t slot_or_sp(uint32_t word, unsigned field)
{
    uint8_t slot = SLOT_SP;
    while (slot < SLOT_NONE && arch_aarch64.registers[slot].dwarf != bits(word, field, 5))
        slot++;
    return slot;
}

/* For a field in which 31 is zero. */
static uint8_t slot_of(uint32_t word, unsigned field)
{
    return bits(word, field, 5) == SP_OR_ZERO ? SLOT_NONE : slot_or_sp(word, field);
}

static void add_overwrite(struct instruction *instruction, uint8_t slot)
{
    instruction_add_move(instruction, (struct move){MOVE_COPY, slot, SLOT_NONE, 0});
}

struct access {
    bool is_load, is_whole; /* whole: of all 64 bits of general registers */
    bool moves_base, moves_base_first;
    int32_t offset;
    uint8_t base, slots[2]; /* the second is SLOT_NONE but for a pair */
};

static void add_access(struct instruction *instruction, struct access access)
{
    struct move step = {MOVE_COPY, access.base, access.base, access.offset};
    if (access.moves_base && access.moves_base_first)
        instruction_add_move(instruction, step);
    for (int i = 0; i < 2; i++) {
        int index = access.slots[0] == access.base ? 1 - i : i; /* the base is overwritten last */
        uint8_t slot = access.slots[index];
        int32_t offset = (access.moves_base ? 0 : access.offset) + index * WORD;
        if (access.is_load)
            instruction_add_move(instruction,
                                 (struct move){MOVE_LOAD, slot, access.is_whole ? access.base : SLOT_NONE, offset});
        else if (access.is_whole && slot != SLOT_NONE)
            instruction_add_move(instruction, (struct move){MOVE_STORE, access.base, slot, offset});
    }
    if (access.moves_base && !access.moves_base_first)
        instruction_add_move(instruction, step);
}

static void add_load_or_store(uint32_t word, struct instruction *instruction)
{
    bool is_vector = bits(word, 26, 1);
    unsigned size = bits(word, 30, 2), operation = bits(word, 22, 2);
    struct access access = {.base = slot_or_sp(word, RN),
                            .slots = {is_vector ? SLOT_NONE : slot_of(word, RD), SLOT_NONE}};
    if ((word & 0x3a000000) == 0x28000000) { /* a pair */
        access.is_load = operation & 1;
        access.is_whole = size == 2;
        access.moves_base = bits(word, 23, 1);
        access.moves_base_first = bits(word, 24, 1);
        access.offset = signed_bits(word, 15, 7) * (4 << (is_vector ? size : size / 2));
        access.slots[1] = is_vector ? SLOT_NONE : slot_of(word, RT2);
    } else if ((word & 0x3b000000) == 0x39000000 || (word & 0x3b200000) == 0x38000000) { /* one, at a fixed offset */
        bool is_scaled = bits(word, 24, 1);
        access.is_load = operation != 0 && !(size == 3 && operation == 2); /* not a prefetch */
        access.is_whole = size == 3;
        access.moves_base = !is_scaled && bits(word, 10, 1);
        access.moves_base_first = bits(word, 11, 1);
        access.offset = is_scaled ? (int32_t)(bits(word, 10, 12) << size) : signed_bits(word, 12, 9);
    } else if ((word & 0xbe800000) == 0x0c800000) { /* vectors, and the base moves on */
        add_overwrite(instruction, access.base);
    } else { /* indexed, atomic, exclusive, or a literal */
        access.is_load = (word & 0x3b000000) == 0x18000000 || (word & 0x3b200c00) == 0x38200000 ||
                         (bits(word, 29, 1) ? operation != 0 : operation & 1);
    }
    add_access(instruction, access);
}

static void add_arithmetic(uint32_t word, struct instruction *instruction)
{
    if ((word & 0xbf800000) == 0x91000000) { /* add or sub of a constant, and mov to or from sp */
        int32_t constant = (int32_t)(bits(word, 10, 12) << (bits(word, 22, 1) ? 12 : 0));
        instruction_add_move(instruction, (struct move){MOVE_COPY, slot_or_sp(word, RD), slot_or_sp(word, RN),
                                                        bits(word, 30, 1) ? -constant : constant});
    } else if ((word & 0xffe0ffe0) == 0xaa0003e0) { /* mov */
        instruction_add_move(instruction, (struct move){MOVE_COPY, slot_of(word, RD), slot_of(word, RM), 0});
    } else if ((word & 0xffff0000) != 0xdac10000 && (word & 0x1fe00000) != 0x1a400000) { /* not pac, aut or ccmp */
        bool may_write_sp = (word & 0x3f000000) == 0x11000000 || (word & 0x3fe00000) == 0x0b200000 ||
                            ((word & 0x1f800000) == 0x12000000 && bits(word, 29, 2) != 3);
        add_overwrite(instruction, may_write_sp ? slot_or_sp(word, RD) : slot_of(word, RD));
    }
}

static void set_branch(struct instruction *instruction, enum flow flow, uint64_t address, int32_t distance)
{
    instruction->flow = flow;
    instruction->is_direct = true;
    instruction->target = address + (uint64_t)((int64_t)distance * SIZE);
}

static void set_flow(uint32_t word, uint64_t address, struct instruction *instruction)
{
    if ((word & 0x7c000000) == 0x14000000) { /* b, bl */
        set_branch(instruction, word >> 31 ? FLOW_CALL : FLOW_JUMP, address, signed_bits(word, 0, 26));
    } else if ((word & 0xff000000) == 0x54000000 || (word & 0x7e000000) == 0x34000000) { /* b.cond, cbz */
        set_branch(instruction, FLOW_BRANCH, address, signed_bits(word, 5, 19));
    } else if ((word & 0x7e000000) == 0x36000000) { /* tbz */
        set_branch(instruction, FLOW_BRANCH, address, signed_bits(word, 5, 14));
    } else if ((word & 0xfe000000) == 0xd6000000) { /* br, blr, ret, and their forms that authenticate */
        unsigned operation = bits(word, 21, 3);
        bool is_return = operation == 2 && bits(word, RN, 5) >= LINK;
        instruction->flow = operation == 1 ? FLOW_CALL : is_return ? FLOW_RETURN : FLOW_JUMP;
    } else if ((word & 0xff000003) == 0xd4000000) { /* brk, hlt */
        instruction->flow = FLOW_STOP;
    } else if (word == 0xd503201f) { /* nop */
        instruction->flow = FLOW_PADDING;
    } else if ((word & 0xffe00000) == 0xd5200000) { /* mrs */
        add_overwrite(instruction, slot_of(word, RD));
    }
}

/* A PLT stub starts with adrp x16, PAGE; ldr x17, [x16, #OFFSET]; add x16, x16, #OFFSET. */
static uint64_t stub_slot(uint32_t adrp, struct cursor *rest, uint64_t address)
{
    if ((adrp & 0x9f00001f) != 0x90000010)
        return 0;
    uint32_t ldr = cursor_u32(rest), add = cursor_u32(rest);
    if ((ldr & 0xffc003ff) != 0xf9400211 || (add & 0xffc003ff) != 0x91000210)
        return 0;
    int64_t pages = (int64_t)signed_bits(adrp, 5, 19) * 4 + bits(adrp, 29, 2);
    return (((address >> 12) + (uint64_t)pages) << 12) + bits(add, 10, 12);
}

bool aarch64_decode(struct span code, uint64_t address, struct instruction *instruction)
{
    struct cursor cursor = cursor_over(code);
    uint32_t word = cursor_u32(&cursor);
    if (cursor.failed || address % SIZE)
        return false;
    *instruction = (struct instruction){.size = SIZE, .target = stub_slot(word, &cursor, address)};
    if (word >> 16 == 0) /* udf */
        instruction->flow = FLOW_STOP;
    else if ((word & 0x1c000000) == 0x14000000)
        set_flow(word, address, instruction);
    else if ((word & 0x0a000000) == 0x08000000)
        add_load_or_store(word, instruction);
    else if ((word & 0x1c000000) == 0x10000000 || (word & 0x0e000000) == 0x0a000000)
        add_arithmetic(word, instruction);
    else if ((word & 0xffa0f800) == 0x04205000) /* addvl, addpl */
        add_overwrite(instruction, slot_or_sp(word, RD));
    return true;
}
