#include "collect/engines/ptrace/registers.h"

#include <elf.h>
#include <errno.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "collect/engines/threads/task.h"
#include "formats/core/arch/arch.h"

/* The kernel's own code for "make the call again, but fail with EINTR if a signal handler runs first". A real signal
 * that came with the stop therefore still has its effect. */
#define ERESTARTNOHAND 514

bool registers_supported(void)
{
    return arch_of_host() && arch_of_host()->system_call.word_count;
}

bool registers_read(pid_t tid, struct registers *registers)
{
    const struct arch_system_call *layout = &arch_of_host()->system_call;
    *registers = (struct registers){.call = NO_CALL};
    struct iovec words = {registers->words, sizeof registers->words};
    if (ptrace(PTRACE_GETREGSET, tid, (void *)NT_PRSTATUS, &words) != 0)
        return false;
    registers->native = words.iov_len == layout->word_count * sizeof(uint64_t);
    if (!registers->native || (int64_t)registers->words[layout->number] < 0)
        return true;
    registers->call = (long)registers->words[layout->number];
    registers->result = (int64_t)registers->words[layout->result];
    for (size_t i = 0; i < CALL_MAX_ARGUMENTS; i++)
        registers->arguments[i] = registers->words[layout->arguments[i]];
    return true;
}

bool registers_set_result(pid_t tid, int64_t result)
{
    size_t offset = arch_of_host()->system_call.result * sizeof(uint64_t);
    return ptrace(PTRACE_POKEUSER, tid, (void *)offset, (void *)result) == 0;
}

void registers_restart_call(pid_t tid, const struct registers *registers)
{
    /* close has let go of the descriptor even when it fails. */
    if (registers->call != NO_CALL && registers->call != SYS_close && registers->result == -EINTR)
        registers_set_result(tid, -ERESTARTNOHAND);
}
