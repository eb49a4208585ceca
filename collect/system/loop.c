#include "collect/system/loop.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <time.h>
#include <unistd.h>

enum watch_kind {
    WATCH_REMOVED,
    WATCH_DESCRIPTOR,
    WATCH_TIMER,
    WATCH_SIGNAL,
    WATCH_TERMINATION,
};

struct watch {
    enum watch_kind kind;
    int number; /* the descriptor or the signal */
    uint64_t due, interval;
    loop_callback *callback;
    void *context;
};

struct loop {
    /* Callbacks may add to these, so walk them by index. Removed ones stay until the next turn. */
    ARRAY(struct watch) watches;
    ARRAY(struct pollfd) polled; /* one for each watch, then the signals' */
    sigset_t signals;
    int signal_fd;
    struct signalfd_siginfo signal;
    struct loop_requests requests;
};

uint64_t loop_now(void)
{
    return clock_read(CLOCK_MONOTONIC);
}

struct loop *loop_create(void)
{
    struct loop *loop = memory_alloc(1, sizeof *loop);
    sigemptyset(&loop->signals);
    loop->signal_fd = signalfd(-1, &loop->signals, SFD_CLOEXEC | SFD_NONBLOCK);
    if (loop->signal_fd < 0)
        memory_exhausted();
    return loop;
}

void loop_destroy(struct loop *loop)
{
    if (!loop)
        return;
    close(loop->signal_fd);
    free(loop->watches.items);
    free(loop->polled.items);
    free(loop);
}

void loop_clear(struct loop *loop)
{
    for (size_t i = 0; i < loop->watches.count; i++)
        loop->watches.items[i].kind = WATCH_REMOVED;
    loop->requests = (struct loop_requests){0};
}

void loop_watch(struct loop *loop, int fd, loop_callback *callback, void *context)
{
    ARRAY_PUSH(&loop->watches, (struct watch){WATCH_DESCRIPTOR, fd, 0, 0, callback, context});
}

void loop_unwatch(struct loop *loop, int fd)
{
    for (size_t i = 0; i < loop->watches.count; i++) {
        struct watch *watch = &loop->watches.items[i];
        if (watch->kind == WATCH_DESCRIPTOR && watch->number == fd)
            watch->kind = WATCH_REMOVED;
    }
}

void loop_add_timer(struct loop *loop, uint64_t first, uint64_t interval_ns, loop_callback *callback, void *context)
{
    ARRAY_PUSH(&loop->watches, (struct watch){WATCH_TIMER, 0, first, interval_ns, callback, context});
}

void loop_remove_timer(struct loop *loop, loop_callback *callback, void *context)
{
    for (size_t i = 0; i < loop->watches.count; i++) {
        struct watch *watch = &loop->watches.items[i];
        if (watch->kind == WATCH_TIMER && watch->callback == callback && watch->context == context)
            watch->kind = WATCH_REMOVED;
    }
}

static void watch_signal(struct loop *loop, struct watch watch)
{
    sigaddset(&loop->signals, watch.number);
    pthread_sigmask(SIG_BLOCK, &loop->signals, NULL);
    signalfd(loop->signal_fd, &loop->signals, 0);
    ARRAY_PUSH(&loop->watches, watch);
}

void loop_on_signal(struct loop *loop, int signal, loop_callback *callback, void *context)
{
    watch_signal(loop, (struct watch){WATCH_SIGNAL, signal, 0, 0, callback, context});
}

void loop_on_termination(struct loop *loop, loop_callback *callback, void *context)
{
    static const int terminations[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    struct sigaction hangup;
    sigaction(SIGHUP, NULL, &hangup);
    for (size_t i = 0; i < COUNT_OF(terminations); i++)
        if (terminations[i] != SIGHUP || hangup.sa_handler != SIG_IGN)
            watch_signal(loop, (struct watch){WATCH_TERMINATION, terminations[i], 0, 0, callback, context});
}

int loop_signal_number(const struct loop *loop)
{
    return (int)loop->signal.ssi_signo;
}

bool loop_signal_is_from_kernel(const struct loop *loop)
{
    return loop->signal.ssi_code == SI_KERNEL;
}

void loop_request_drain(struct loop *loop)
{
    loop->requests.drain = true;
}

void loop_request_stop(struct loop *loop)
{
    loop->requests.stop = true;
}

/* Drops the removed watches, fills `polled`, and returns when the next timer is due. */
static uint64_t prepare_poll(struct loop *loop)
{
    uint64_t due = UINT64_MAX;
    size_t kept = 0;
    loop->polled.count = 0;
    for (size_t i = 0; i < loop->watches.count; i++) {
        struct watch watch = loop->watches.items[i];
        if (watch.kind == WATCH_REMOVED)
            continue;
        if (watch.kind == WATCH_TIMER && watch.due < due)
            due = watch.due;
        loop->watches.items[kept++] = watch;
        ARRAY_PUSH(&loop->polled, (struct pollfd){watch.kind == WATCH_DESCRIPTOR ? watch.number : -1, POLLIN, 0});
    }
    loop->watches.count = kept;
    ARRAY_PUSH(&loop->polled, (struct pollfd){loop->signal_fd, POLLIN, 0});
    return due;
}

static void wait_until(struct loop *loop, uint64_t due)
{
    struct timespec timeout = clock_to_timespec(counter_growth(loop_now(), due));
    ppoll(loop->polled.items, loop->polled.count, due == UINT64_MAX ? NULL : &timeout, NULL);
}

static void run_timer(struct watch *timer, uint64_t now)
{
    if (timer->interval)
        timer->due += ((now - timer->due) / timer->interval + 1) * timer->interval;
    else
        timer->kind = WATCH_REMOVED;
    timer->callback(timer->context);
}

/* Returns whether there was a callback of this kind for the signal. */
static bool call_for_signal(struct loop *loop, enum watch_kind kind)
{
    bool has_called = false;
    for (size_t i = 0; i < loop->watches.count; i++) {
        struct watch watch = loop->watches.items[i];
        if (watch.kind == kind && watch.number == loop_signal_number(loop)) {
            watch.callback(watch.context);
            has_called = true;
        }
    }
    return has_called;
}

static void run_signals(struct loop *loop)
{
    /* Bounded, so that an engine whose work raises signals cannot starve the rest. */
    for (int n = 0; n < NSIG && read(loop->signal_fd, &loop->signal, sizeof loop->signal) > 0; n++)
        if (!call_for_signal(loop, WATCH_SIGNAL))
            call_for_signal(loop, WATCH_TERMINATION);
}

struct loop_requests loop_turn(struct loop *loop)
{
    uint64_t due = prepare_poll(loop);
    wait_until(loop, loop->requests.drain || loop->requests.stop ? 0 : due);
    size_t count = loop->watches.count;
    uint64_t now = loop_now();
    for (size_t i = 0; i < count; i++) {
        struct watch *watch = &loop->watches.items[i];
        if (watch->kind == WATCH_DESCRIPTOR && loop->polled.items[i].revents)
            watch->callback(watch->context);
        else if (watch->kind == WATCH_TIMER && watch->due <= now)
            run_timer(watch, now);
    }
    if (loop->polled.items[count].revents)
        run_signals(loop);
    struct loop_requests requests = loop->requests;
    loop->requests = (struct loop_requests){0};
    return requests;
}
