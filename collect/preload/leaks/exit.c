#include "collect/preload/leaks/exit.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "collect/preload/heap/heap.h"
#include "collect/preload/leaks/roots.h"

#define MOVE_PATIENCE_MS 5000

static _Atomic bool is_armed;

/* A block in the middle of a realloc is in no table, so what it points to would seem lost. */
static bool lock_when_nothing_moves(void)
{
    heap.holds_moves = true;
    for (int waited = 0; waited < MOVE_PATIENCE_MS && process_lock(); waited++) {
        if (heap.moving == 0)
            return true;
        process_unlock();
        raw_sleep_ms(1);
    }
    return false;
}

static void send_leaks(const struct reachability *reach)
{
    for (size_t i = 0; i < reach->count; i++) {
        const struct block *block = reachability_block(reach, i);
        struct message_leak leak = {block->address, block->size};
        if (!block->is_reached && heap_is_ours(block->stack))
            channel_send(&process.channel, MESSAGE_LEAK, block->stack, &leak, sizeof leak);
    }
    channel_send(&process.channel, MESSAGE_CHECKED, 0, NULL, 0);
}

/* Needs the lock. Without all roots a check would report leaks that are none, so then it is left out. */
static void check(struct stopped_thread *self)
{
    if (!other_threads_stop(&self->next)) {
        channel_report(&process.channel, PROBLEM_UNSTOPPED);
        return;
    }
    struct reachability reach;
    if (reachability_init(&reach, &heap.blocks)) {
        roots_mark(&reach, self);
        reachability_finish(&reach);
        send_leaks(&reach);
    }
    reachability_deinit(&reach);
}

/* Not in the child of a vfork, whose memory is its parent's, nor in a signal handler that has interrupted a hook. */
static bool should_check(void)
{
    return is_armed && getpid() == process.pid && !this_thread.inside && !channel_is_closed(&process.channel);
}

/* `function` is the one that the program called in order to end. Does not return once other threads have stopped, as
 * they may hold any lock. */
static void check_before_end(uintptr_t function, int status)
{
    /* Another thread is checking, and will end the process. */
    static _Atomic bool is_running;
    this_thread.inside = true;
    while (atomic_exchange(&is_running, true))
        raw_sleep_ms(1);

    sigset_t all, mask;
    sigfillset(&all);
    process.next.pthread_sigmask(SIG_SETMASK, &all, &mask);
    struct stopped_thread self;
    roots_describe_caller(&self, function);
    if (is_armed && roots_note_modules() && lock_when_nothing_moves()) {
        if (!heap.is_incomplete)
            check(&self);
        if (self.next)
            process.next._exit(status);
        process_unlock();
    }
    heap.holds_moves = false;
    is_armed = false;
    is_running = false;
    this_thread.inside = false;
    process.next.pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

static void check_at_exit(int status, void *unused)
{
    (void)unused;
    if (!should_check())
        return;
    /* What exit does next, and could not do once threads have stopped. */
    fcloseall();
    check_before_end((uintptr_t)process.next.exit, status);
}

/* Handlers run in reverse order, and the one that runs all destructors is registered after the libraries' constructors,
 * so this one comes last. Unlike atexit, on_exit does not tie it to this library's own destructors. */
void exit_arrange_check(void)
{
    is_armed = on_exit(check_at_exit, NULL) == 0;
}

__attribute__((noinline)) _Noreturn static void end_at_once(int status)
{
    process_ensure_started();
    if (should_check())
        check_before_end((uintptr_t)end_at_once, status);
    process.next._exit(status);
    __builtin_unreachable();
}

HOOK void _exit(int status)
{
    end_at_once(status);
}

HOOK void _Exit(int status)
{
    end_at_once(status);
}
