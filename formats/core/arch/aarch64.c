#include <capstone.h>
#include <elf.h>

#include "formats/core/arch/aarch64_code.h"
#include "formats/core/arch/arch.h"

/* An mcontext_t has the address of the fault first. */
#define X(number)                                                                                                      \
    {                                                                                                                  \
        number, number, number, (number) + 1                                                                           \
    }

/* It has no `system_call`. By the time that ptrace stops a thread, the kernel has overwritten the call's first argument
 * with its result, so a call that the stop cut short could not be made again. */
const struct arch arch_aarch64 = {
    .name = "aarch64",
    .elf_machine = EM_AARCH64,
    .word_size = 8,
    .disassembler = {CS_ARCH_ARM64, CS_MODE_ARM, 0},
    .instruction_alignment = 4,
    .register_count = 16,
    /* pc and sp come first. Prologues that probe or realign the stack keep the frame's address in x9 or x12. */
    .registers = {X(32), X(31), X(29), X(19), X(20), X(21), X(22), X(23), X(24), X(25), X(26), X(27), X(28), X(30),
                  X(9), X(12)},
    .kept_register_count = 13,
    .context_word_count = 34,
    .link_slot = 13,
    .signs_return_addresses = true,
    .saved_fp_offset = 0,
    .return_address_offset = 8,
    .caller_sp_offset = 16,
    .system_call = {.return_slot = SLOT_NONE},
    .signal_return = {{"\x68\x11\x80\xd2\x01\0\0\xd4", 8}, 304}, /* mov x8, #SYS_rt_sigreturn; svc #0 */
    .decode = aarch64_decode,
};
