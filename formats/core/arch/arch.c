#include "formats/core/arch/arch.h"

#include <elf.h>

const struct arch arch_x86_64 = {
    .name = "x86_64",
    .elf_machine = EM_X86_64,
    .register_count = 16,
    .registers =
        {
            {8, 16, 16}, /* rip */
            {7, 7, 19},  /* rsp */
            {6, 6, 4},   /* rbp */
            {1, 3, 5},   /* rbx */
            {20, 12, 3}, /* r12 */
            {21, 13, 2}, /* r13 */
            {22, 14, 1}, /* r14 */
            {23, 15, 0}, /* r15 */
            /* Not saved by callees, but prologues that realign or probe the stack, vfork, longjmp and hand-written
             * crypto keep the frame's address in one of these. */
            {0, 0, 10},  /* rax */
            {2, 2, 11},  /* rcx */
            {3, 1, 12},  /* rdx */
            {5, 5, 14},  /* rdi */
            {16, 8, 9},  /* r8 */
            {17, 9, 8},  /* r9 */
            {18, 10, 7}, /* r10 */
            {19, 11, 6}, /* r11 */
        },
    .kept_register_count = 8,
    .system_call_return_slot = 9,
    .saved_fp_offset = 0,
    .return_address_offset = 8,
    .caller_sp_offset = 16,
};

const struct arch *arch_named(struct span name)
{
    return span_equal(name, span_of(arch_x86_64.name)) ? &arch_x86_64 : NULL;
}

const struct arch *arch_of_host(void)
{
#ifdef __x86_64__
    return &arch_x86_64;
#else
    return NULL;
#endif
}

uint64_t arch_perf_mask(const struct arch *arch)
{
    uint64_t mask = 0;
    for (size_t i = 0; i < arch->register_count; i++)
        mask |= (uint64_t)1 << arch->registers[i].perf;
    return mask;
}
