#include <capstone.h>
#include <elf.h>

#include "formats/core/arch/arch.h"

const struct arch arch_i386 = {
    .name = "i686",
    .kernel = "x86_64",
    .elf_machine = EM_386,
    .word_size = 4,
    .disassembler = {CS_ARCH_X86, CS_MODE_32, CS_OPT_SYNTAX_ATT},
    .instruction_alignment = 1,
};
