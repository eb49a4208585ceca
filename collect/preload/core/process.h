/* The state of the library in this process, its start, and its one lock.
 *
 * A hook gets no context from its caller, so unlike the tools the library keeps its state in globals. All tables are
 * under the process lock. While it is held, nothing calls the allocator or the dynamic loader. */
#pragma once

#include <signal.h>
#include <sys/types.h>

#include "collect/preload/core/channel.h"
#include "collect/preload/core/ranges.h"

#define HOOK __attribute__((visibility("default")))
#define HIDDEN __attribute__((visibility("hidden")))
#define CALLER ((uintptr_t)__builtin_return_address(0))
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* The definitions that the hooks stand in front of. */
struct next_functions {
    void *(*malloc)(size_t);
    void *(*calloc)(size_t, size_t);
    void *(*realloc)(void *, size_t);
    void (*free)(void *);
    void *(*memalign)(size_t, size_t);
    void *(*aligned_alloc)(size_t, size_t);
    int (*posix_memalign)(void **, size_t, size_t);
    size_t (*malloc_usable_size)(void *);
    void *(*mmap)(void *, size_t, int, int, int, off_t);
    void *(*mremap)(void *, size_t, size_t, int, ...);
    int (*munmap)(void *, size_t);
    int (*pthread_create)(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);
    int (*sigaction)(int, const struct sigaction *, struct sigaction *);
    int (*pthread_sigmask)(int, const sigset_t *, sigset_t *);
    int (*sigprocmask)(int, const sigset_t *, sigset_t *);
    sighandler_t (*signal)(int, sighandler_t);
    sighandler_t (*__sysv_signal)(int, sighandler_t);
    void (*exit)(int);
    void (*_exit)(int);
};

struct process {
    bool started, watches_heap;
    struct preload_settings settings;
    struct next_functions next;
    struct channel channel;
    pid_t pid; /* differs from getpid() in the child of a vfork */
    /* Where this library, the dynamic loader and the module with the real malloc are. */
    struct range library, loader, allocator;
};

struct thread {
    bool inside; /* in a hook, so further hooks pass their calls straight on */
    bool forking;
};

extern HIDDEN struct process process;
extern HIDDEN _Thread_local struct thread this_thread;

void process_start(void);
/* In the child: makes it a recorded process of its own. */
void process_after_fork(void);

/* Every hook begins with this: other libraries' constructors run before ours. */
static inline void process_ensure_started(void)
{
    if (UNLIKELY(!process.started))
        process_start();
}

/* False in a child that was made without the fork handlers (clone, _Fork). */
bool process_is_recorded(void);
/* False, without the lock, in a process that is not recorded. */
bool process_lock(void);
void process_unlock(void);

static inline bool process_checks_leaks(void)
{
    return process.settings.mode == MODE_LEAKS;
}
