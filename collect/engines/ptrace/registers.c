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
#define ERESTARTSYS 512

bool registers_check_support(struct error *error)
{
    return (arch_of_host() && arch_of_host()->system_call.word_count) ||
           error_set(error, "on this processor, a stop by ptrace could make the program's system calls fail");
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

bool registers_have_same_frame(const struct registers *a, const struct registers *b)
{
    size_t sp = arch_of_host()->registers[SLOT_SP].ptrace;
    return a->words[sp] == b->words[sp];
}

bool registers_is_interruption(int64_t result)
{
    return result == -EINTR || result == -ERESTARTSYS;
}

static bool write_words(pid_t tid, struct registers *registers)
{
    struct iovec words = {registers->words, arch_of_host()->system_call.word_count * sizeof(uint64_t)};
    return ptrace(PTRACE_SETREGSET, tid, (void *)NT_PRSTATUS, &words) == 0;
}

bool registers_repeat_call(pid_t tid, const struct registers *registers, long call,
                           const uint64_t arguments[CALL_MAX_ARGUMENTS])
{
    const struct arch_system_call *layout = &arch_of_host()->system_call;
    struct registers changed = *registers;
    changed.words[arch_of_host()->registers[SLOT_PC].ptrace] -= layout->instruction_bytes;
    /* The instruction takes the number where it leaves the result. */
    changed.words[layout->result] = (uint64_t)call;
    for (size_t i = 0; i < CALL_MAX_ARGUMENTS; i++)
        changed.words[layout->arguments[i]] = arguments[i];
    return write_words(tid, &changed);
}

bool registers_end_call(pid_t tid, const struct registers *registers, int64_t result)
{
    struct registers changed = *registers;
    changed.words[arch_of_host()->system_call.result] = (uint64_t)result;
    return write_words(tid, &changed);
}

void registers_restart_call(pid_t tid, const struct registers *registers)
{
    /* close has let go of the descriptor even when it fails. */
    if (registers->call != NO_CALL && registers->call != SYS_close && registers->result == -EINTR)
        registers_end_call(tid, registers, -ERESTARTNOHAND);
}
