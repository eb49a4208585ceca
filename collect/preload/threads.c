#include "collect/preload/threads.h"

#include <errno.h>
#include <stdlib.h>
#include <threads.h>

#include "collect/preload/core/process.h"
#include "collect/preload/core/signal_stack.h"
#include "collect/preload/timer/timer.h"

struct thread_start {
    void *(*function)(void *);
    void *argument;
};

static struct {
    bool started;
    pthread_key_t key;
} state;

static bool uses_signals(void)
{
    return process.settings.mode == MODE_TIMER || process_checks_leaks();
}

static void end_thread(void *unused)
{
    (void)unused;
    timer_end_thread();
    signal_stack_deinit();
}

/* A library's constructor may make a thread before ours has run. */
void threads_start(void)
{
    if (state.started || !uses_signals())
        return;
    state.started = true;
    pthread_key_create(&state.key, end_thread);
    signal_stack_init();
    if (process.settings.mode == MODE_TIMER)
        timer_start();
}

__attribute__((noinline)) static void begin_thread(void)
{
    pthread_setspecific(state.key, &state);
    signal_stack_init();
    if (process.settings.mode == MODE_TIMER)
        timer_begin_thread();
}

/* Ends in a jump, which leaves no frame of ours under the thread's function. */
static void *run_thread(void *argument)
{
    struct thread_start start = *(struct thread_start *)argument;
    free(argument);
    begin_thread();
    return start.function(start.argument);
}

/* `start` is a block like the program's, so a leak check finds the argument while it is on its way. */
HOOK int pthread_create(pthread_t *thread, const pthread_attr_t *attr, void *(*start_routine)(void *), void *arg)
{
    process_ensure_started();
    struct thread_start *start = uses_signals() ? malloc(sizeof *start) : NULL;
    if (!start)
        return process.next.pthread_create(thread, attr, start_routine, arg);
    threads_start();
    *start = (struct thread_start){start_routine, arg};
    int result = process.next.pthread_create(thread, attr, run_thread, start);
    if (result != 0)
        free(start);
    return result;
}

/* glibc's own goes past pthread_create's hook. Its threads are POSIX threads whose result is cut to an int. */
HOOK int thrd_create(thrd_t *thr, thrd_start_t func, void *arg)
{
    int result = pthread_create(thr, NULL, (void *(*)(void *))(void (*)(void))func, arg);
    return result == 0 ? thrd_success : result == ENOMEM ? thrd_nomem : thrd_error;
}
