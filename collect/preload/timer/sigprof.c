#include "collect/preload/timer/sigprof.h"

#include <unistd.h>

#include "collect/preload/core/process.h"
#include "collect/preload/timer/timer.h"

static struct {
    bool is_ours;
    struct sigaction program_action;
} state;

static void act_for_program(siginfo_t *info, ucontext_t *context)
{
    struct sigaction action = state.program_action;
    if (action.sa_handler == SIG_IGN)
        return;
    if (action.sa_handler == SIG_DFL) {
        process.next.sigaction(SIGPROF, &action, NULL);
        raise(SIGPROF);
        return;
    }
    if (action.sa_flags & SA_RESETHAND)
        state.program_action.sa_handler = SIG_DFL;
    sigorset(&action.sa_mask, &action.sa_mask, &context->uc_sigmask);
    sigaddset(&action.sa_mask, SIGPROF);
    process.next.pthread_sigmask(SIG_SETMASK, &action.sa_mask, NULL);
    if (action.sa_flags & SA_SIGINFO)
        action.sa_sigaction(SIGPROF, info, context);
    else
        action.sa_handler(SIGPROF);
}

static void handle(int signal, siginfo_t *info, void *context)
{
    (void)signal;
    if (!timer_handle(info, context))
        act_for_program(info, context);
}

/* No other handler may interrupt ours, which holds locks. The stack is that of signal_stack.h. */
void sigprof_take_over(void)
{
    struct sigaction action = {.sa_sigaction = handle, .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
    sigfillset(&action.sa_mask);
    state.is_ours = process.next.sigaction(SIGPROF, &action, &state.program_action) == 0;
}

void sigprof_unblock(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGPROF);
    process.next.pthread_sigmask(SIG_UNBLOCK, &set, NULL);
}

/* The child of a vfork has no timer, and shares its parent's memory. */
static bool is_shared(int signal)
{
    process_ensure_started();
    return signal == SIGPROF && state.is_ours && getpid() == process.pid;
}

HOOK int sigaction(int sig, const struct sigaction *act, struct sigaction *oact)
{
    if (!is_shared(sig))
        return process.next.sigaction(sig, act, oact);
    struct sigaction old = state.program_action;
    if (act)
        state.program_action = *act;
    if (oact)
        *oact = old;
    return 0;
}

static sighandler_t swap_handler(sighandler_t handler, int flags)
{
    sighandler_t old = state.program_action.sa_handler;
    state.program_action = (struct sigaction){.sa_handler = handler, .sa_flags = flags};
    return old;
}

HOOK sighandler_t signal(int sig, sighandler_t handler)
{
    return is_shared(sig) ? swap_handler(handler, SA_RESTART) : process.next.signal(sig, handler);
}

/* What `signal` means in strict ISO C. */
HOOK sighandler_t __sysv_signal(int sig, sighandler_t handler)
{
    return is_shared(sig) ? swap_handler(handler, (int)SA_RESETHAND) : process.next.__sysv_signal(sig, handler);
}

static const sigset_t *without_sigprof(int how, const sigset_t *set, sigset_t *copy)
{
    process_ensure_started();
    if (!state.is_ours || !set || how == SIG_UNBLOCK)
        return set;
    *copy = *set;
    sigdelset(copy, SIGPROF);
    return copy;
}

HOOK int pthread_sigmask(int how, const sigset_t *newmask, sigset_t *oldmask)
{
    sigset_t copy;
    const sigset_t *allowed = without_sigprof(how, newmask, &copy);
    return process.next.pthread_sigmask(how, allowed, oldmask);
}

HOOK int sigprocmask(int how, const sigset_t *set, sigset_t *oset)
{
    sigset_t copy;
    const sigset_t *allowed = without_sigprof(how, set, &copy);
    return process.next.sigprocmask(how, allowed, oset);
}
