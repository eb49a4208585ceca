#include "collect/preload/timer/pace.h"

#include <errno.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collect/preload/core/process.h"
#include "collect/system/clock.h"

#define CALM_NS (50 * NS_PER_MS)
#define SHORTEST_GAP_NS (NS_PER_MS / 4)
/* Interrupts make the CPU clock lag behind the wall clock. A timer that is early by less than this counts. */
#define SLACK_NS 20000

/* The handler changes these too, so a hook sets its flag before it touches anything else. */
static _Thread_local volatile struct {
    bool is_started, has_wall_timer, is_off_tick, has_waited, is_asleep;
    int cpu_timer, wall_timer;
    long switches;
    uint64_t calm_since, due; /* by the CPU clock */
} pace;

/* Their addresses tell the two timers' signals apart, and from the program's. */
static char cpu_mark, wall_mark;

static int create_timer(clockid_t clock, void *mark)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGPROF, .sigev_value.sival_ptr = mark};
    event._sigev_un._tid = (pid_t)syscall(SYS_gettid);
    int id = -1;
    syscall(SYS_timer_create, clock, &event, &id);
    return id;
}

static bool set_timer(int id, uint64_t first_ns, uint64_t interval_ns)
{
    struct itimerspec times = {clock_to_timespec(interval_ns), clock_to_timespec(first_ns)};
    return syscall(SYS_timer_settime, id, 0, &times, NULL) == 0;
}

/* The child of a vfork shares these variables, but has no timers. */
static bool has_timers(void)
{
    return pace.is_started && getpid() == process.pid;
}

bool pace_start(void)
{
    pace.is_off_tick = pace.has_wall_timer = false;
    pace.has_waited = true;
    pace.cpu_timer = create_timer(CLOCK_THREAD_CPUTIME_ID, &cpu_mark);
    pace.is_started = pace.cpu_timer >= 0;
    return set_timer(pace.cpu_timer, process.settings.interval_ns, process.settings.interval_ns);
}

void pace_stop(void)
{
    if (!has_timers())
        return;
    pace.is_started = false;
    pace.is_off_tick = false;
    syscall(SYS_timer_delete, pace.cpu_timer);
    if (pace.has_wall_timer)
        syscall(SYS_timer_delete, pace.wall_timer);
}

bool pace_owns(const siginfo_t *info)
{
    return info->si_code == SI_TIMER &&
           (info->si_value.sival_ptr == &cpu_mark || info->si_value.sival_ptr == &wall_mark);
}

static uint64_t random_gap(void)
{
    uint64_t mean = process.settings.interval_ns > SHORTEST_GAP_NS ? process.settings.interval_ns : SHORTEST_GAP_NS;
    return mean / 2 + (clock_read(CLOCK_MONOTONIC) * 0x9e3779b97f4a7c15U >> 24) % mean;
}

static void return_to_tick(void)
{
    if (pace.is_off_tick)
        set_timer(pace.wall_timer, 0, 0);
    pace.is_off_tick = false;
}

/* The thread may have given up its processor `sleeps` times since the last plan. */
static void plan(long sleeps, bool has_sampled)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage);
    uint64_t now = clock_read(CLOCK_THREAD_CPUTIME_ID);
    if (pace.has_waited || usage.ru_nvcsw - pace.switches > sleeps)
        pace.calm_since = now;
    pace.has_waited = false;
    pace.switches = usage.ru_nvcsw;
    if (now - pace.calm_since < CALM_NS) {
        return_to_tick();
        return;
    }
    if (!pace.has_wall_timer)
        pace.wall_timer = create_timer(CLOCK_MONOTONIC, &wall_mark);
    pace.has_wall_timer = pace.wall_timer >= 0;
    if (has_sampled || !pace.is_off_tick)
        pace.due = now + random_gap();
    pace.is_off_tick = pace.has_wall_timer;
    /* What fell due within a call to sleep is taken at once, so that it counts for that call. */
    set_timer(pace.wall_timer, pace.due > now ? pace.due - now : 1, 0);
}

bool pace_advance(const siginfo_t *info)
{
    bool is_wall = info->si_value.sival_ptr == &wall_mark;
    /* A handler of the program may have left a sleep by longjmp, and then only the tick is left. */
    if (!is_wall && pace.is_asleep)
        return_to_tick();
    if (is_wall != pace.is_off_tick)
        return false;
    /* The wall timer is early where the thread has been without a processor meanwhile. */
    bool is_due = !is_wall || clock_read(CLOCK_THREAD_CPUTIME_ID) + SLACK_NS >= pace.due;
    if (pace.is_started && !pace.is_asleep)
        plan(0, is_due);
    return is_due && (!is_wall || !pace.is_asleep);
}

void pace_before_wait(void)
{
    pace.has_waited = true;
    if (pace.is_off_tick && has_timers())
        return_to_tick();
}

void pace_before_sleep(void)
{
    pace.is_asleep = true;
    if (pace.is_off_tick && has_timers())
        set_timer(pace.wall_timer, 0, 0);
}

void pace_after_sleep(void)
{
    if (!has_timers()) {
        pace.is_asleep = false;
        return;
    }
    int saved_errno = errno;
    sigset_t all, mask;
    sigfillset(&all);
    process.next.pthread_sigmask(SIG_SETMASK, &all, &mask);
    plan(1, false);
    pace.is_asleep = false;
    process.next.pthread_sigmask(SIG_SETMASK, &mask, NULL);
    errno = saved_errno;
}
