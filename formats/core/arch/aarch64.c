#include <capstone.h>
#include <elf.h>

#include "formats/core/arch/arch.h"

const struct arch arch_aarch64 = {
    .name = "aarch64",
    .elf_machine = EM_AARCH64,
    .word_size = 8,
    .disassembler = {CS_ARCH_ARM64, CS_MODE_ARM, 0},
    .instruction_alignment = 4,
};
