#include "collect/engines/ptrace/registers.h"

#include <elf.h>
#include <errno.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>

#include "collect/engines/threads/task.h"

/* The kernel's own code for "make the call again, but fail with EINTR if a signal handler runs first". A real signal
 * that came with the stop therefore still has its effect. */
#define ERESTARTNOHAND 514

struct call_layout {
    size_t word_count, number, result, arguments[CALL_MAX_ARGUMENTS];
    long close_number;
};

#if defined(__x86_64__)
#define WORD(name) (offsetof(struct user_regs_struct, name) / sizeof(uint64_t))
static const struct call_layout layout = {
    .word_count = sizeof(struct user_regs_struct) / sizeof(uint64_t),
    .number = WORD(orig_rax),
    .result = WORD(rax),
    .arguments = {WORD(rdi), WORD(rsi), WORD(rdx), WORD(r10)},
    .close_number = SYS_close,
};
#else
static const struct call_layout layout;
#endif

bool registers_supported(void)
{
    return layout.word_count != 0;
}

bool registers_read(pid_t tid, struct registers *registers)
{
    *registers = (struct registers){.call = NO_CALL};
    struct iovec words = {registers->words, sizeof registers->words};
    if (ptrace(PTRACE_GETREGSET, tid, (void *)NT_PRSTATUS, &words) != 0)
        return false;
    registers->native = words.iov_len == layout.word_count * sizeof(uint64_t);
    if (!registers->native || (int64_t)registers->words[layout.number] < 0)
        return true;
    registers->call = (long)registers->words[layout.number];
    registers->result = (int64_t)registers->words[layout.result];
    for (size_t i = 0; i < CALL_MAX_ARGUMENTS; i++)
        registers->arguments[i] = registers->words[layout.arguments[i]];
    return true;
}

bool registers_set_result(pid_t tid, int64_t result)
{
    return ptrace(PTRACE_POKEUSER, tid, (void *)(layout.result * sizeof(uint64_t)), (void *)result) == 0;
}

void registers_restart_call(pid_t tid, const struct registers *registers)
{
    /* close has let go of the descriptor even when it fails. */
    if (registers->call != NO_CALL && registers->call != layout.close_number && registers->result == -EINTR)
        registers_set_result(tid, -ERESTARTNOHAND);
}
