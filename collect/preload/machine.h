/* The library's view of its processor's table. */
#pragma once

#include <string.h>
#include <ucontext.h>
#include <unistd.h>

#include "collect/preload/protocol.h"
#include "formats/core/arch/arch.h"

#ifdef __x86_64__
#define HOST_ARCH arch_x86_64
#define MACHINE_HAS_LINK_REGISTER false
#define MACHINE_INSTRUCTION_ALIGNMENT 1
#define MACHINE_TLS_IS_ABOVE false /* a thread's descriptor */
#elif defined __aarch64__
#define HOST_ARCH arch_aarch64
#define MACHINE_HAS_LINK_REGISTER true
#define MACHINE_INSTRUCTION_ALIGNMENT 4
#define MACHINE_TLS_IS_ABOVE true
#else
#error "the preload library needs a port to this processor"
#endif

#define MACHINE_PAGE_BYTES ((uintptr_t)getpagesize())
#define MACHINE_RED_ZONE HOST_ARCH.red_zone
/* Columns of call frame information. */
#define MACHINE_DWARF_FP HOST_ARCH.registers[SLOT_FP].dwarf
#define MACHINE_DWARF_SP HOST_ARCH.registers[SLOT_SP].dwarf

struct machine_registers {
    uintptr_t pc, sp;
    uint64_t words[SHARED_REGISTER_WORDS]; /* as in mcontext_t */
};

/* The argument of the rt_sigaction system call. */
struct machine_sigaction {
    void *handler;
    unsigned long flags;
    void *restorer;
    uint64_t mask;
};

static inline void machine_read_context(struct machine_registers *registers, const ucontext_t *context)
{
    *registers = (struct machine_registers){0};
    memcpy(registers->words, &context->uc_mcontext, HOST_ARCH.context_word_count * sizeof *registers->words);
    registers->pc = registers->words[HOST_ARCH.registers[SLOT_PC].context];
    registers->sp = registers->words[HOST_ARCH.registers[SLOT_SP].context];
}

static inline uintptr_t machine_page_up(uintptr_t address)
{
    return (address + MACHINE_PAGE_BYTES - 1) & ~(MACHINE_PAGE_BYTES - 1);
}
