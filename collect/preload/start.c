/* The library's constructor, and what it does around a fork. */
#include <errno.h>

#include "collect/preload/heap/heap.h"
#include "collect/preload/heap/malloc_hooks.h"
#include "collect/preload/heap/new_hooks.h"
#include "collect/preload/leaks/exec_hooks.h"
#include "collect/preload/leaks/exit.h"
#include "collect/preload/threads.h"
#include "collect/preload/timer/timer.h"
#include "collect/preload/timer/waiting_hooks.h"

/* glibc's lock on its list of streams. fork takes it after the handlers have run, and a thread that holds it may be
 * waiting for one that is inside a hook, so it has to come before ours. */
void _IO_list_lock(void);
void _IO_list_unlock(void);
void _IO_list_resetlock(void);

/* The heap's tables must be whole in the child. Other fork handlers may allocate meanwhile, which `forking` allows.
 * The timer's handler must be able to sample a fork, and its child starts afresh anyway. */
static void before_fork(void)
{
    if (process.watches_heap && !this_thread.inside && process_is_recorded()) {
        _IO_list_lock();
        this_thread.forking = process_lock();
    }
}

static void after_fork_in_parent(void)
{
    if (this_thread.forking) {
        this_thread.forking = false;
        process_unlock();
        _IO_list_unlock();
    }
}

static void after_fork_in_child(void)
{
    if (process.watches_heap && !this_thread.forking)
        return;
    int saved_errno = errno;
    if (this_thread.forking)
        _IO_list_resetlock();
    this_thread.forking = false;
    process_after_fork();
    if (process.watches_heap)
        heap_after_fork();
    else
        timer_after_fork();
    errno = saved_errno;
}

/* What may allocate, and so cannot be done inside the first malloc. */
__attribute__((constructor)) static void finish_start(void)
{
    int saved_errno = errno;
    process_ensure_started();
    exec_hooks_find_next();
    waiting_hooks_find_next();
    new_hooks_find_next();
    if (process.settings.mode != MODE_OFF)
        pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
    if (process.watches_heap && !malloc_hooks_are_used())
        channel_report(&process.channel, PROBLEM_OWN_MALLOC);
    else if (process_checks_leaks())
        exit_arrange_check();
    threads_start();
    errno = saved_errno;
}
