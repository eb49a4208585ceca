#include <capstone.h>
#include <elf.h>

#include "formats/core/arch/arch.h"
#include "formats/core/arch/x86_64_code.h"

/* Only perf_event samples these programs, so the registers have no places for ptrace or in an mcontext_t. */
const struct arch arch_i386 = {
    .name = "i686",
    .kernel = "x86_64",
    .elf_machine = EM_386,
    .word_size = 4,
    .disassembler = {CS_ARCH_X86, CS_MODE_32, CS_OPT_SYNTAX_ATT},
    .instruction_alignment = 1,
    .register_count = 9,
    .registers =
        {
            {8, 8}, /* eip */
            {7, 4}, /* esp */
            {6, 5}, /* ebp */
            {1, 3}, /* ebx */
            {4, 6}, /* esi */
            {5, 7}, /* edi */
            {0, 0}, /* eax */
            {2, 1}, /* ecx */
            {3, 2}, /* edx */
        },
    .kept_register_count = 6,
    .link_slot = SLOT_NONE,
    .saved_fp_offset = 0,
    .return_address_offset = 4,
    .caller_sp_offset = 8,
    .system_call = {.return_slot = SLOT_NONE},
    .decode = i386_decode,
};
