#include "collect/preload/leaks/other_threads.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collect/preload/core/process.h"

/* glibc's SIGSETXID. Many threads block every signal, but glibc lets none block this one or wait for it. */
#define STOP_SIGNAL 33
#define PATIENCE_MS 5000
#define RESEND_EVERY_MS 20

static _Atomic(struct stopped_thread *) stopped;

static void stay_stopped(int signal, siginfo_t *info, void *context)
{
    (void)signal, (void)info;
    struct stopped_thread self = {.descriptor = (uintptr_t)pthread_self(), .tid = (pid_t)syscall(SYS_gettid)};
    self.signal_stack = signal_stack_extent();
    machine_read_context(&self.registers, context);
    self.next = atomic_load(&stopped);
    while (!atomic_compare_exchange_weak(&stopped, &self.next, &self))
        continue;
    for (;;)
        syscall(SYS_ppoll, NULL, 0L, NULL, NULL, 0L);
}

/* sigaction refuses this signal. The action that glibc set when it made the first thread has the flags that we need. */
static bool install_handler(void)
{
    struct machine_sigaction action;
    if (syscall(SYS_rt_sigaction, STOP_SIGNAL, NULL, &action, sizeof action.mask) != 0 || !(action.flags & SA_SIGINFO))
        return false;
    action.handler = (void *)stay_stopped;
    action.flags |= SA_ONSTACK;
    action.mask = UINT64_MAX;
    return syscall(SYS_rt_sigaction, STOP_SIGNAL, &action, NULL, sizeof action.mask) == 0;
}

static bool has_stopped(pid_t tid)
{
    for (const struct stopped_thread *thread = atomic_load(&stopped); thread; thread = thread->next)
        if (thread->tid == tid)
            return true;
    return false;
}

/* A main thread that has left stays listed, and the kernel's io_uring workers take no signals. */
static bool runs_no_code(const char *tid, struct pages *text)
{
    enum {
        FIELDS_BEFORE_FLAGS = 6,
        PF_EXITING = 0x4,
        PF_IO_WORKER = 0x10
    };
    char path[64];
    if (strlen(tid) > 20)
        return true;
    stpcpy(stpcpy(stpcpy(path, "/proc/self/task/"), tid), "/stat");
    const char *at = raw_read_file(text, path) ? strrchr(text->data, ')') : NULL;
    for (int field = 0; at && field <= FIELDS_BEFORE_FLAGS; field++)
        at = strchr(at + 1, ' ');
    return at && (strtoul(at, NULL, 10) & (PF_EXITING | PF_IO_WORKER));
}

/* The number of threads that still run, or -1. */
static long visit_running(bool sends_signal, struct pages *text)
{
    int fd = raw_open("/proc/self/task", O_RDONLY | O_DIRECTORY);
    pid_t self = (pid_t)syscall(SYS_gettid);
    _Alignas(struct dirent64) char entries[1024];
    long running = 0, size;
    while ((size = syscall(SYS_getdents64, fd, entries, sizeof entries)) > 0) {
        for (long at = 0; at < size;) {
            const struct dirent64 *entry = (const struct dirent64 *)(entries + at);
            at += entry->d_reclen;
            pid_t tid = (pid_t)strtol(entry->d_name, NULL, 10);
            if (tid <= 0 || tid == self || has_stopped(tid) || runs_no_code(entry->d_name, text))
                continue;
            running++;
            if (sends_signal)
                syscall(SYS_tgkill, process.pid, tid, STOP_SIGNAL);
        }
    }
    raw_close(fd);
    return size < 0 ? -1 : running;
}

bool other_threads_stop(struct stopped_thread **threads)
{
    struct pages text = {0};
    long running = visit_running(false, &text);
    if (running > 0 && install_handler()) {
        /* A thread may start another before it stops, so the list is read until it holds no news. */
        for (int waited = 0; running > 0 && waited < PATIENCE_MS; waited++) {
            running = visit_running(waited % RESEND_EVERY_MS == 0, &text);
            raw_sleep_ms(1);
        }
    }
    pages_deinit(&text);
    *threads = atomic_load(&stopped);
    return running == 0;
}
