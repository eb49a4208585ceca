#include <capstone.h>
#include <elf.h>

#include "formats/core/arch/arch.h"
#include "formats/core/arch/x86_64_code.h"

const struct arch arch_x86_64 = {
    .name = "x86_64",
    .elf_machine = EM_X86_64,
    .word_size = 8,
    .disassembler = {CS_ARCH_X86, CS_MODE_64, CS_OPT_SYNTAX_ATT},
    .instruction_alignment = 1,
    .register_count = 16,
    .registers =
        {
            {8, 16, 16, 16}, /* rip */
            {7, 7, 19, 15},  /* rsp */
            {6, 6, 4, 10},   /* rbp */
            {1, 3, 5, 11},   /* rbx */
            {20, 12, 3, 4},  /* r12 */
            {21, 13, 2, 5},  /* r13 */
            {22, 14, 1, 6},  /* r14 */
            {23, 15, 0, 7},  /* r15 */
            /* Not saved by callees, but prologues that realign or probe the stack, vfork, longjmp and hand-written
             * crypto keep the frame's address in one of these. */
            {0, 0, 10, 13}, /* rax */
            {2, 2, 11, 14}, /* rcx */
            {3, 1, 12, 12}, /* rdx */
            {5, 5, 14, 8},  /* rdi */
            {16, 8, 9, 0},  /* r8 */
            {17, 9, 8, 1},  /* r9 */
            {18, 10, 7, 2}, /* r10 */
            {19, 11, 6, 3}, /* r11 */
        },
    .kept_register_count = 8,
    .context_word_count = 17,
    .link_slot = SLOT_NONE,
    .red_zone = 128,
    .saved_fp_offset = 0,
    .return_address_offset = 8,
    .caller_sp_offset = 16,
    .system_call = {.return_slot = 9,
                    .instruction_bytes = 2,
                    .word_count = 27,
                    .number = 15,
                    .result = 10,
                    .arguments = {14, 13, 12, 7, 9, 8}},
    .signal_return = {{"\x48\xc7\xc0\x0f\0\0\0\x0f\x05", 9}, 40}, /* mov $SYS_rt_sigreturn,%rax; syscall */
    .decode = x86_64_decode,
    .decodes_addresses = true,
};
