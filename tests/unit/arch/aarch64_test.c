/* The decoder of aarch64 against capstone, and against instructions as the GNU assembler writes them. */
#include "tests/unit/seeded.h"

#include <capstone.h>

#include "formats/core/arch/arch.h"
#include "formats/core/memory.h"

enum {
    X19 = 3,
    X20 = 4,
    LINK = 13,
    SP = SLOT_SP,
    FP = SLOT_FP,
    NONE = SLOT_NONE
};

static struct instruction decoded(uint32_t word, uint64_t address)
{
    struct instruction instruction;
    assert_true(arch_aarch64.decode((struct span){(const char *)&word, sizeof word}, address, &instruction));
    return instruction;
}

static void moves_are_those_of_the_instruction(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        uint32_t word;
        uint8_t count;
        struct move moves[3];
    } cases[] = {
        {"stp x29, x30, [sp, #-48]!",
         0xa9bd7bfd,
         3,
         {{MOVE_COPY, SP, SP, -48}, {MOVE_STORE, SP, FP, 0}, {MOVE_STORE, SP, LINK, 8}}},
        {"ldp x29, x30, [sp], #48",
         0xa8c37bfd,
         3,
         {{MOVE_LOAD, FP, SP, 0}, {MOVE_LOAD, LINK, SP, 8}, {MOVE_COPY, SP, SP, 48}}},
        {"stp x19, x20, [sp, #16]", 0xa90153f3, 2, {{MOVE_STORE, SP, X19, 16}, {MOVE_STORE, SP, X20, 24}}},
        {"str x30, [sp, #-16]!", 0xf81f0ffe, 2, {{MOVE_COPY, SP, SP, -16}, {MOVE_STORE, SP, LINK, 0}}},
        {"ldr x30, [sp, #4088]", 0xf947fffe, 1, {{MOVE_LOAD, LINK, SP, 4088}}},
        {"ldur x19, [x29, #-8]", 0xf85f83b3, 1, {{MOVE_LOAD, X19, FP, -8}}},
        {"stp d8, d9, [sp, #-32]!", 0x6dbe27e8, 1, {{MOVE_COPY, SP, SP, -32}}},
        {"ldp q0, q1, [sp], #64", 0xacc207e0, 1, {{MOVE_COPY, SP, SP, 64}}},
        {"ldp x19, x20, [x19]", 0xa9405273, 2, {{MOVE_LOAD, X20, X19, 8}, {MOVE_LOAD, X19, X19, 0}}},
        {"ldr w19, [sp]", 0xb94003f3, 1, {{MOVE_LOAD, X19, NONE, 0}}},
        {"mov x29, sp", 0x910003fd, 1, {{MOVE_COPY, FP, SP, 0}}},
        {"sub sp, sp, #2, lsl #12", 0xd1400bff, 1, {{MOVE_COPY, SP, SP, -8192}}},
        {"mov x19, x30", 0xaa1e03f3, 1, {{MOVE_COPY, X19, LINK, 0}}},
        {"sub sp, sp, x12", 0xcb2c63ff, 1, {{MOVE_COPY, SP, NONE, 0}}},
        {"and sp, x9, #-64", 0x927ae53f, 1, {{MOVE_COPY, SP, NONE, 0}}},
        {"addvl sp, sp, #-2", 0x043f57df, 1, {{MOVE_COPY, SP, NONE, 0}}},
        {"cmp sp, #16", 0xf10043ff, 0, {{0}}},
        {"cmp x19, x20", 0xeb14027f, 0, {{0}}},
        {"paciasp", 0xd503233f, 0, {{0}}},
        {"autia x30, sp", 0xdac113fe, 0, {{0}}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct instruction ours = decoded(cases[i].word, 0);
        bool agrees = ours.flow == FLOW_NEXT && ours.move_count == cases[i].count;
        for (size_t k = 0; agrees && k < ours.move_count; k++) {
            struct move a = ours.moves[k], b = cases[i].moves[k];
            agrees = a.kind == b.kind && a.to == b.to && a.from == b.from && a.offset == b.offset;
        }
        if (!agrees)
            fail_msg("%s", cases[i].text);
    }
}

static void a_stub_gives_its_slot(void **state)
{
    (void)state;
    /* bti c; adrp x16, 0x21000; ldr x17, [x16, #24]; add x16, x16, #24; br x17 */
    static const uint32_t stub[] = {0xd503245f, 0x90000110, 0xf9400e11, 0x91006210, 0xd61f0220};
    assert_int_equal(arch_stub_slot(&arch_aarch64, (struct span){(const char *)stub, sizeof stub}, 0x104c), 0x21018);
}

static enum flow flow_by_capstone(const cs_insn *theirs)
{
    switch (theirs->id) {
    case ARM64_INS_BL:
    case ARM64_INS_BLR:
        return FLOW_CALL;
    case ARM64_INS_B:
        return theirs->mnemonic[1] == '.' ? FLOW_BRANCH : FLOW_JUMP;
    case ARM64_INS_CBZ:
    case ARM64_INS_CBNZ:
    case ARM64_INS_TBZ:
    case ARM64_INS_TBNZ:
        return FLOW_BRANCH;
    default:
        return FLOW_NEXT;
    }
}

static void branches_are_decoded_as_capstone_does(void **state)
{
    (void)state;
    csh capstone;
    assert_int_equal(cs_open(CS_ARCH_ARM64, CS_MODE_ARM, &capstone), CS_ERR_OK);
    cs_option(capstone, CS_OPT_DETAIL, CS_OPT_ON);
    cs_insn *theirs = cs_malloc(capstone);
    uint64_t seed = 1, branches = 0;
    for (int i = 0; i < 100000; i++) {
        uint32_t word = (uint32_t)seeded_below(&seed, UINT32_MAX);
        uint64_t address = 1U << 30;
        struct instruction ours = decoded(word, address);
        if (!cs_disasm_iter(capstone, &(const uint8_t *){(const uint8_t *)&word}, &(size_t){4}, &address, theirs) ||
            ours.flow == FLOW_STOP || (ours.flow != FLOW_NEXT && !ours.is_direct))
            continue;
        const cs_arm64 *detail = &theirs->detail->arm64;
        branches += ours.is_direct;
        if (ours.flow != flow_by_capstone(theirs) ||
            (ours.is_direct && ours.target != (uint64_t)detail->operands[detail->op_count - 1].imm))
            fail_msg("%s %s", theirs->mnemonic, theirs->op_str);
    }
    assert_true(branches > 1000);
    assert_int_equal(decoded(0xd65f03c0, 0).flow, FLOW_RETURN); /* ret */
    assert_int_equal(decoded(0xd65f0bff, 0).flow, FLOW_RETURN); /* retaa */
    assert_int_equal(decoded(0xd63f0020, 0).flow, FLOW_CALL);   /* blr x1 */
    assert_int_equal(decoded(0xd61f0220, 0).flow, FLOW_JUMP);   /* br x17 */
    cs_free(theirs, 1);
    cs_close(&capstone);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(moves_are_those_of_the_instruction),
        cmocka_unit_test(a_stub_gives_its_slot),
        cmocka_unit_test(branches_are_decoded_as_capstone_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
