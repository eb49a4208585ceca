/* The table of x86-64 against the system's headers, and its decoder against capstone. */
#include "tests/unit/seeded.h"

#ifdef __x86_64__
#include <asm/perf_regs.h>
#include <capstone.h>
#include <dlfcn.h>
#include <sys/reg.h>
#include <sys/user.h>
#include <ucontext.h>

#include "fold/symbols/elf_file.h"
#include "formats/core/arch/arch.h"

#define REGISTER(name, perf_name, column)                                                                              \
    {                                                                                                                  \
        PERF_REG_X86_##perf_name, column, name, REG_##name                                                             \
    }

static void the_table_agrees_with_the_headers(void **state)
{
    (void)state;
    static const struct arch_register registers[] = {
        REGISTER(RIP, IP, 16),  REGISTER(RSP, SP, 7),   REGISTER(RBP, BP, 6),   REGISTER(RBX, BX, 3),
        REGISTER(R12, R12, 12), REGISTER(R13, R13, 13), REGISTER(R14, R14, 14), REGISTER(R15, R15, 15),
        REGISTER(RAX, AX, 0),   REGISTER(RCX, CX, 2),   REGISTER(RDX, DX, 1),   REGISTER(RDI, DI, 5),
        REGISTER(R8, R8, 8),    REGISTER(R9, R9, 9),    REGISTER(R10, R10, 10), REGISTER(R11, R11, 11),
    };
    const struct arch *arch = arch_of_host();
    assert_ptr_equal(arch, &arch_x86_64);
    assert_memory_equal(arch->registers, registers, sizeof registers);
    assert_int_equal(arch->context_word_count, REG_RIP + 1);
    assert_int_equal(arch->signal_return.context_offset, offsetof(ucontext_t, uc_mcontext));
    assert_int_equal(arch->system_call.word_count * arch->word_size, sizeof(struct user_regs_struct));
    assert_int_equal(arch->system_call.number, ORIG_RAX);
    assert_int_equal(arch->system_call.result, RAX);
    assert_memory_equal(arch->system_call.arguments, ((uint8_t[]){RDI, RSI, RDX, R10}), 4);
}

static void compare_instruction(csh capstone, const cs_insn *theirs, const struct instruction *ours)
{
    bool is_jump = ours->flow == FLOW_JUMP || ours->flow == FLOW_BRANCH;
    if (ours->size != theirs->size || (ours->flow == FLOW_CALL) != (theirs->id == X86_INS_CALL) ||
        (ours->flow == FLOW_RETURN) != (theirs->id == X86_INS_RET) ||
        is_jump != (theirs->id != X86_INS_XBEGIN && cs_insn_group(capstone, theirs, CS_GRP_JUMP)) ||
        (ours->is_direct && ours->target != (uint64_t)theirs->detail->x86.operands[0].imm))
        fail_msg("at %#jx: %s %s", (uintmax_t)theirs->address, theirs->mnemonic, theirs->op_str);
}

static void the_c_library_is_decoded_as_capstone_does(void **state)
{
    (void)state;
    Dl_info library;
    assert_true(dladdr(dlsym(RTLD_NEXT, "getppid"), &library));
    struct elf_file *file = elf_file_open(library.dli_fname);
    uint64_t address = 0;
    struct span code = elf_file_section_bytes(file, ".text", &address);
    csh capstone;
    assert_int_equal(cs_open(CS_ARCH_X86, CS_MODE_64, &capstone), CS_ERR_OK);
    cs_option(capstone, CS_OPT_DETAIL, CS_OPT_ON);
    cs_insn *theirs = cs_malloc(capstone);
    size_t compared = 0;
    for (struct instruction ours; code.size; code = span_after(code, ours.size), address += ours.size) {
        assert_true(arch_x86_64.decode(code, address, &ours));
        const uint8_t *bytes = (const uint8_t *)code.data;
        /* capstone 4 misreads some of AVX-512. */
        if (*bytes != 0x62 && cs_disasm_iter(capstone, &bytes, &(size_t){code.size}, &(uint64_t){address}, theirs)) {
            compare_instruction(capstone, theirs, &ours);
            compared++;
        }
    }
    assert_true(compared > 50000);
    cs_free(theirs, 1);
    cs_close(&capstone);
    elf_file_destroy(file);
}

static const struct CMUnitTest tests[] = {
    cmocka_unit_test(the_table_agrees_with_the_headers),
    cmocka_unit_test(the_c_library_is_decoded_as_capstone_does),
};
#else
static void needs_x86_64(void **state)
{
    (void)state;
    skip();
}

static const struct CMUnitTest tests[] = {cmocka_unit_test(needs_x86_64)};
#endif

int main(void)
{
    return cmocka_run_group_tests(tests, NULL, NULL);
}
