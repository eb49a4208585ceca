/* All that the library knows of the processor. */
#pragma once

#include <string.h>
#include <sys/user.h>
#include <ucontext.h>

#include "collect/preload/protocol.h"

#ifndef __x86_64__
#error "the preload library needs a port to this processor"
#endif

#define MACHINE_PAGE_BYTES ((uintptr_t)4096)
/* What a function may use below the stack pointer. */
#define MACHINE_RED_ZONE 128

/* Columns of call frame information. */
#define MACHINE_DWARF_FP 6
#define MACHINE_DWARF_SP 7
#define MACHINE_DWARF_CALLEE_SAVED                                                                                     \
    {                                                                                                                  \
        3, 6, 12, 13, 14, 15                                                                                           \
    }

struct machine_registers {
    uintptr_t pc, sp;
    uint64_t words[SHARED_REGISTER_WORDS]; /* as in NT_PRSTATUS */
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
    const greg_t *saved = context->uc_mcontext.gregs;
    struct user_regs_struct user = {
        .rax = saved[REG_RAX],
        .rbx = saved[REG_RBX],
        .rcx = saved[REG_RCX],
        .rdx = saved[REG_RDX],
        .rsi = saved[REG_RSI],
        .rdi = saved[REG_RDI],
        .rbp = saved[REG_RBP],
        .rsp = saved[REG_RSP],
        .r8 = saved[REG_R8],
        .r9 = saved[REG_R9],
        .r10 = saved[REG_R10],
        .r11 = saved[REG_R11],
        .r12 = saved[REG_R12],
        .r13 = saved[REG_R13],
        .r14 = saved[REG_R14],
        .r15 = saved[REG_R15],
        .rip = saved[REG_RIP],
    };
    *registers = (struct machine_registers){.pc = user.rip, .sp = user.rsp};
    memcpy(registers->words, &user, sizeof user);
}

static inline uintptr_t machine_page_up(uintptr_t address)
{
    return (address + MACHINE_PAGE_BYTES - 1) & ~(MACHINE_PAGE_BYTES - 1);
}
