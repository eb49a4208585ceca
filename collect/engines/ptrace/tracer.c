#include "collect/engines/ptrace/tracer.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "collect/engines/ptrace/transfer.h"
#include "collect/system/procfs.h"

/* A thread on another processor stops within this; sleeping for it would hold it longer. */
#define SPIN_NS 50000
#define CHECK_INTERVAL_NS (5 * NS_PER_MS)
#define OVERDUE_NS NS_PER_MS
#define FINISH_NS NS_PER_SECOND
#define WATCHDOG_SIGNAL SIGRTMAX

/* A thread that collect is tracing. */
struct hold {
    pid_t pid, tid;
    pid_t asked_tid; /* a thread that calls exec takes its leader's id */
    uint64_t since;
    struct transfer *transfer; /* while it finishes one */
};

struct tracer {
    struct run *run;
    struct tracer_callbacks callbacks;
    ARRAY(struct hold) holds;
    uint64_t left_short;
    timer_t watchdog;
    bool has_watchdog;
    bool is_busy, stop_was_blocked;
};

/* Never consumes the event: a stop that has been waited for loses its signal if the tracer dies. */
static int peek(pid_t tid, siginfo_t *info)
{
    info->si_pid = 0;
    return waitid(P_PID, (id_t)tid, info, WEXITED | WSTOPPED | WNOHANG | WNOWAIT | __WALL);
}

static bool is_death(const siginfo_t *info)
{
    return info->si_pid && (info->si_code == CLD_EXITED || info->si_code == CLD_KILLED || info->si_code == CLD_DUMPED);
}

/* exec holds a lock that PTRACE_SEIZE needs until the process's other threads are gone, and a traced one goes only when
 * its tracer reaps it. This handler interrupts the seize to do that; the kernel then makes the call again. */
static void on_watchdog(int signal, siginfo_t *sent, void *unused)
{
    (void)signal, (void)unused;
    if (sent->si_code != SI_TIMER)
        return;
    int saved = errno;
    const struct tracer *tracer = sent->si_value.sival_ptr;
    for (size_t i = 0; i < tracer->holds.count; i++) {
        const struct hold *hold = &tracer->holds.items[i];
        siginfo_t info;
        if (hold->tid != hold->pid && peek(hold->tid, &info) == 0 && is_death(&info))
            waitpid(hold->tid, NULL, WNOHANG | __WALL);
    }
    errno = saved;
}

static void create_watchdog(struct tracer *tracer)
{
    struct sigaction action = {.sa_sigaction = on_watchdog, .sa_flags = SA_SIGINFO | SA_RESTART};
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = WATCHDOG_SIGNAL, .sigev_value.sival_ptr = tracer};
    event._sigev_un._tid = (pid_t)syscall(SYS_gettid);
    tracer->has_watchdog =
        sigaction(WATCHDOG_SIGNAL, &action, NULL) == 0 && timer_create(CLOCK_MONOTONIC, &event, &tracer->watchdog) == 0;
}

static void set_watchdog(const struct tracer *tracer, long interval_ns)
{
    struct itimerspec times = {.it_interval.tv_nsec = interval_ns, .it_value.tv_nsec = interval_ns};
    timer_settime(tracer->watchdog, 0, &times, NULL);
}

/* Returns whether the signal was blocked before. */
static bool mask_signal(int how, int signal)
{
    sigset_t set, before;
    sigemptyset(&set);
    sigaddset(&set, signal);
    pthread_sigmask(how, &set, &before);
    return sigismember(&before, signal);
}

static bool seize(struct tracer *tracer, pid_t pid, pid_t tid)
{
    bool holds_sibling = false;
    for (size_t i = 0; i < tracer->holds.count; i++) {
        holds_sibling |= tracer->holds.items[i].pid == pid;
        if (tracer->holds.items[i].tid == tid) {
            errno = EBUSY;
            return false;
        }
    }
    if (!holds_sibling)
        return ptrace(PTRACE_SEIZE, tid, NULL, NULL) == 0;
    if (!tracer->has_watchdog) {
        errno = EBUSY;
        return false;
    }
    bool was_blocked = mask_signal(SIG_UNBLOCK, WATCHDOG_SIGNAL);
    set_watchdog(tracer, CHECK_INTERVAL_NS);
    int failure = ptrace(PTRACE_SEIZE, tid, NULL, NULL) == 0 ? 0 : errno;
    set_watchdog(tracer, 0);
    if (was_blocked)
        mask_signal(SIG_BLOCK, WATCHDOG_SIGNAL);
    errno = failure;
    return !failure;
}

static void on_check(void *context)
{
    tracer_serve(context);
}

/* While a thread is traced, Ctrl-Z must wait: a suspended collect would keep the thread stopped. */
static void set_busy(struct tracer *tracer, bool busy)
{
    if (busy == tracer->is_busy)
        return;
    tracer->is_busy = busy;
    if (busy) {
        tracer->stop_was_blocked = mask_signal(SIG_BLOCK, SIGTSTP);
        loop_add_timer(tracer->run->loop, loop_now() + CHECK_INTERVAL_NS, CHECK_INTERVAL_NS, on_check, tracer);
        return;
    }
    loop_remove_timer(tracer->run->loop, on_check, tracer);
    if (!tracer->stop_was_blocked)
        mask_signal(SIG_UNBLOCK, SIGTSTP);
}

static bool wants_to_suspend(const struct tracer *tracer)
{
    sigset_t pending;
    return tracer->is_busy && !tracer->stop_was_blocked && sigpending(&pending) == 0 && sigismember(&pending, SIGTSTP);
}

/* False if the thread was killed in its stop: it stays traced until it has been reaped. */
static bool let_go(struct hold *hold, int status)
{
    transfer_destroy(hold->transfer);
    hold->transfer = NULL;
    /* Above the signal stands PTRACE_EVENT_STOP, for the interrupt and for job control, which detaching keeps up. */
    int signal = status < NSIG ? status : 0;
    return ptrace(PTRACE_DETACH, hold->tid, NULL, (void *)(intptr_t)signal) == 0;
}

static void report_done(struct tracer *tracer, struct hold *hold, bool left_short)
{
    if (hold->asked_tid)
        tracer->callbacks.on_done(tracer->callbacks.context, hold->asked_tid, left_short);
    hold->asked_tid = 0;
}

/* Like serve_hold, returns whether the thread is still traced. */
static bool serve_stop(struct tracer *tracer, struct hold *hold, int status)
{
    if (hold->transfer)
        return transfer_serve(hold->transfer, status) || !let_go(hold, status);
    struct registers registers;
    bool left_short = false;
    if (registers_read(hold->tid, &registers)) {
        if (hold->tid == hold->asked_tid)
            tracer->callbacks.on_stop(tracer->callbacks.context, hold->tid, &registers);
        registers_restart_call(hold->tid, &registers);
        if (status == (SIGTRAP | PTRACE_EVENT_STOP << 8))
            hold->transfer = transfer_create(hold->pid, hold->tid, &registers, &left_short);
    }
    tracer->left_short += left_short;
    bool traced = hold->transfer || !let_go(hold, status);
    report_done(tracer, hold, left_short);
    return traced;
}

/* For a hold whose id no longer names a thread that collect traces. */
static bool follow_exec(struct tracer *tracer, struct hold *hold)
{
    for (size_t i = 0; i < tracer->holds.count; i++)
        if (tracer->holds.items[i].tid == hold->pid)
            return false;
    hold->tid = hold->pid;
    return ptrace(PTRACE_INTERRUPT, hold->tid, NULL, NULL) == 0;
}

static bool serve_hold(struct tracer *tracer, struct hold *hold)
{
    siginfo_t info;
    if (peek(hold->tid, &info) != 0)
        return !hold->transfer && follow_exec(tracer, hold);
    if (is_death(&info)) {
        /* This passes the process on to its real parent. */
        if (hold->tid != tracer->run->target->child)
            waitpid(hold->tid, NULL, WNOHANG | __WALL);
        return false;
    }
    if (info.si_pid && info.si_code == CLD_TRAPPED)
        return serve_stop(tracer, hold, info.si_status);
    if (hold->tid != hold->pid || loop_now() - hold->since < OVERDUE_NS)
        return true;
    /* A leader that another thread's exec has replaced vanishes without a report. If the process is collect's child,
     * waitid does not even fail. If that thread was seized too, it may never have got its interrupt. */
    hold->since = loop_now();
    if (hold->transfer)
        return procfs_status_number(hold->pid, "TracerPid") == getpid();
    return ptrace(PTRACE_INTERRUPT, hold->tid, NULL, NULL) == 0;
}

/* The last hold takes the place of one that is over. */
static bool serve_at(struct tracer *tracer, size_t index)
{
    struct hold *hold = &tracer->holds.items[index];
    if (serve_hold(tracer, hold))
        return true;
    report_done(tracer, hold, false);
    transfer_destroy(hold->transfer);
    *hold = tracer->holds.items[--tracer->holds.count];
    return false;
}

void tracer_serve(struct tracer *tracer)
{
    for (size_t i = 0; i < tracer->holds.count;)
        i += serve_at(tracer, i);
    set_busy(tracer, tracer->holds.count > 0);
}

/* A thread cannot leave a transfer without a stop, so its place is known without one. */
static bool report_transfer(struct tracer *tracer, pid_t tid)
{
    for (const struct hold *hold = tracer->holds.items; hold < tracer->holds.items + tracer->holds.count; hold++)
        if (hold->tid == tid && hold->transfer) {
            tracer->callbacks.on_stop(tracer->callbacks.context, tid, transfer_registers(hold->transfer));
            tracer->callbacks.on_done(tracer->callbacks.context, tid, false);
            return true;
        }
    return false;
}

bool tracer_interrupt(struct tracer *tracer, pid_t pid, pid_t tid, bool expect_soon)
{
    if (report_transfer(tracer, tid))
        return true;
    if (wants_to_suspend(tracer)) {
        errno = EBUSY;
        return false;
    }
    set_busy(tracer, true);
    if (!seize(tracer, pid, tid)) {
        int failure = errno;
        set_busy(tracer, tracer->holds.count > 0);
        errno = failure;
        return false;
    }
    ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
    uint64_t now = loop_now();
    size_t index = tracer->holds.count;
    ARRAY_PUSH(&tracer->holds, (struct hold){.pid = pid, .tid = tid, .asked_tid = tid, .since = now});
    while (expect_soon && serve_at(tracer, index) && tracer->holds.items[index].asked_tid)
        expect_soon = loop_now() - now < SPIN_NS;
    tracer_serve(tracer);
    return true;
}

static size_t cancel_transfers(struct tracer *tracer)
{
    size_t count = 0;
    for (size_t i = 0; i < tracer->holds.count; i++)
        if (tracer->holds.items[i].transfer) {
            transfer_cancel(tracer->holds.items[i].transfer);
            count++;
        }
    return count;
}

/* However long it takes, since collect's exit would kill a thread that is still in one. */
static void end_transfers(struct tracer *tracer)
{
    tracer->left_short += cancel_transfers(tracer);
    for (; cancel_transfers(tracer); tracer_serve(tracer))
        poll(NULL, 0, 1);
}

void tracer_finish(struct tracer *tracer)
{
    uint64_t deadline = loop_now() + FINISH_NS;
    for (tracer_serve(tracer); tracer->holds.count && loop_now() < deadline; tracer_serve(tracer))
        poll(NULL, 0, 1);
    end_transfers(tracer);
    /* A thread that has not stopped cannot be detached. The kernel does that when collect exits. */
    for (size_t i = 0; i < tracer->holds.count; i++)
        report_done(tracer, &tracer->holds.items[i], false);
    if (tracer->left_short)
        diagnostics_warn(tracer->run->diagnostics,
                         "%llu large reads or writes of the program returned early, as after a signal, because it was "
                         "stopped in them; if it cannot cope with that, use --engine perf",
                         (unsigned long long)tracer->left_short);
    tracer->left_short = 0;
}

struct tracer *tracer_create(struct run *run, const struct tracer_callbacks *callbacks)
{
    struct tracer *tracer = memory_alloc(1, sizeof *tracer);
    tracer->run = run;
    tracer->callbacks = *callbacks;
    create_watchdog(tracer);
    return tracer;
}

void tracer_destroy(struct tracer *tracer)
{
    if (!tracer)
        return;
    tracer_serve(tracer);
    end_transfers(tracer);
    set_busy(tracer, false);
    if (tracer->has_watchdog)
        timer_delete(tracer->watchdog);
    free(tracer->holds.items);
    free(tracer);
}
