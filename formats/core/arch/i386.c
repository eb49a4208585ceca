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
            {.perf = 8, .dwarf = 8}, /* eip */
            {.perf = 7, .dwarf = 4}, /* esp */
            {.perf = 6, .dwarf = 5}, /* ebp */
            {.perf = 1, .dwarf = 3}, /* ebx */
            {.perf = 4, .dwarf = 6}, /* esi */
            {.perf = 5, .dwarf = 7}, /* edi */
            {.perf = 0, .dwarf = 0}, /* eax */
            {.perf = 2, .dwarf = 1}, /* ecx */
            {.perf = 3, .dwarf = 2}, /* edx */
        },
    .kept_register_count = 6,
    .link_slot = SLOT_NONE,
    .saved_fp_offset = 0,
    .return_address_offset = 4,
    .caller_sp_offset = 8,
    .system_call = {.return_slot = SLOT_NONE},
    .decode = i386_decode,
};
