#include "collect/engines/wall/reason.h"

#include <stdlib.h>
#include <sys/syscall.h>

#include "collect/engines/threads/task.h"
#include "formats/core/bisect.h"

#define WAIT(what) "[wait: " what "]"
#define CALL(name, what)                                                                                               \
    {                                                                                                                  \
        SYS_##name, #name, WAIT(what)                                                                                  \
    }
/* Only a name, for the functions that a system call may jump to without leaving a frame. */
#define FUNCTION(name, what)                                                                                           \
    {                                                                                                                  \
        NO_CALL, #name, WAIT(what)                                                                                     \
    }

/* Newer than some systems' headers, and the same on every architecture. */
#ifndef SYS_epoll_pwait2
#define SYS_epoll_pwait2 441
#endif
#ifndef SYS_futex_waitv
#define SYS_futex_waitv 449
#endif
#ifndef SYS_futex_wait
#define SYS_futex_wait 455
#endif

static const struct {
    long number;
    const char *name, *reason;
} calls[] = {
    CALL(futex, "futex"),
    CALL(futex_waitv, "futex"),
    CALL(futex_wait, "futex"),
    CALL(nanosleep, "sleep"),
    CALL(clock_nanosleep, "sleep"),
    CALL(epoll_pwait, "epoll"),
    CALL(epoll_pwait2, "epoll"),
    CALL(ppoll, "poll"),
    CALL(pselect6, "select"),
    CALL(read, "read"),
    CALL(readv, "read"),
    CALL(pread64, "read"),
    CALL(preadv, "read"),
    CALL(preadv2, "read"),
    CALL(getdents64, "read"),
    CALL(write, "write"),
    CALL(writev, "write"),
    CALL(pwrite64, "write"),
    CALL(pwritev, "write"),
    CALL(pwritev2, "write"),
    CALL(recvfrom, "recv"),
    CALL(recvmsg, "recv"),
    CALL(recvmmsg, "recv"),
    CALL(sendto, "send"),
    CALL(sendmsg, "send"),
    CALL(sendmmsg, "send"),
    CALL(sendfile, "copy"),
    CALL(splice, "copy"),
    CALL(copy_file_range, "copy"),
    CALL(accept, "accept"),
    CALL(accept4, "accept"),
    CALL(connect, "connect"),
    CALL(openat, "open"),
    CALL(close, "close"),
    CALL(fsync, "sync"),
    CALL(fdatasync, "sync"),
    CALL(msync, "sync"),
    CALL(sync, "sync"),
    CALL(syncfs, "sync"),
    CALL(flock, "file lock"),
    CALL(fcntl, "file lock"),
    CALL(ioctl, "ioctl"),
    CALL(io_getevents, "aio"),
    CALL(io_uring_enter, "aio"),
    CALL(wait4, "child"),
    CALL(waitid, "child"),
    CALL(clone, "child"),
    CALL(clone3, "child"),
    CALL(execve, "exec"),
    CALL(rt_sigsuspend, "signal"),
    CALL(rt_sigtimedwait, "signal"),
    CALL(semop, "ipc"),
    CALL(semtimedop, "ipc"),
    CALL(msgrcv, "ipc"),
    CALL(msgsnd, "ipc"),
    CALL(mq_timedreceive, "ipc"),
    CALL(mq_timedsend, "ipc"),
    CALL(mmap, "memory"),
    CALL(munmap, "memory"),
    CALL(mprotect, "memory"),
    CALL(mremap, "memory"),
    CALL(madvise, "memory"),
    CALL(brk, "memory"),
#ifdef SYS_poll /* newer architectures lack these */
    CALL(epoll_wait, "epoll"),
    CALL(poll, "poll"),
    CALL(select, "select"),
    CALL(open, "open"),
    CALL(vfork, "child"),
    CALL(pause, "signal"),
#endif
    FUNCTION(sigsuspend, "signal"),
    FUNCTION(sigtimedwait, "signal"),
    FUNCTION(user_addr_fault, "page fault"),
    FUNCTION(exc_page_fault, "page fault"),
    FUNCTION(signal_stop, "stopped"),
    FUNCTION(ptrace_stop, "stopped"),
};

const char *reason_of_call(long number, char state)
{
    if (state == 'T' || (state == 't' && number == NO_CALL))
        return WAIT("stopped");
    if (number == NO_CALL)
        return WAIT("page fault");
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        if (calls[i].number == number)
            return calls[i].reason;
    return REASON_OTHER;
}

bool reason_call_is_resumed(long number)
{
    return number == SYS_restart_syscall;
}

static const char *reason_of_function(struct span name)
{
    static const char *const prefixes[] = {"__x64_sys_", "__arm64_sys_", "__do_sys_", "__se_sys_", "__sys_",
                                           "ksys_",      "do_sys_",      "do_",       "kernel_",   "vfs_"};
    bool had_prefix = false;
    for (size_t i = 0; i < COUNT_OF(prefixes) && !had_prefix; i++)
        had_prefix = span_take(&name, span_of(prefixes[i]));
    struct span stem = name;
    span_take_field(&name, '.', &stem); /* without the compiler's .isra.0 */
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        if ((had_prefix || calls[i].number == NO_CALL) && span_equal(stem, span_of(calls[i].name)))
            return calls[i].reason;
    return NULL;
}

bool kernel_reasons_parse(struct kernel_reasons *reasons, struct span symbols)
{
    bool open = false;
    for (struct span line; span_take_field(&symbols, '\n', &line);) {
        uint64_t address;
        if (!span_take_hex(&line, &address) || !(span_take(&line, SPAN(" t ")) || span_take(&line, SPAN(" T "))))
            continue;
        /* The kernel's own symbols come in order; those of modules follow. */
        if (!address || memchr(line.data, '\t', line.size))
            break;
        const char *reason = reason_of_function(line);
        /* One function may have several names. */
        bool is_alias = open && reasons->functions.items[reasons->functions.count - 1].address == address;
        if (reason || (open && !is_alias)) {
            ARRAY_PUSH(&reasons->functions, (struct kernel_function){address, reason});
            open = reason != NULL;
        }
    }
    return reasons->functions.count > 0;
}

void kernel_reasons_deinit(struct kernel_reasons *reasons)
{
    free(reasons->functions.items);
    *reasons = (struct kernel_reasons){0};
}

static const char *reason_at(const struct kernel_reasons *reasons, uint64_t address)
{
    size_t low = BISECT(reasons->functions.count, i, reasons->functions.items[i].address <= address);
    return low ? reasons->functions.items[low - 1].reason : NULL;
}

/* The outermost function decides, as the system call's number would. */
const char *kernel_reasons_find(const struct kernel_reasons *reasons, const uint64_t *callchain, size_t count)
{
    const char *found = REASON_OTHER;
    for (size_t i = 0; i < count && callchain[i] != (uint64_t)PERF_CONTEXT_USER; i++) {
        const char *reason = callchain[i] < (uint64_t)PERF_CONTEXT_MAX ? reason_at(reasons, callchain[i] - 1) : NULL;
        if (reason)
            found = reason;
    }
    return found;
}
