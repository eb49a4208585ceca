#include "collect/threads/pace.h"

#include <linux/sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "formats/core/map.h"

#define REST_PER_WORK 2
#define LONGEST_JITTER_NS (5 * NS_PER_MS)
#define SHORTEST_SLICE_NS 100000

/* The first version of struct sched_attr, whose header clashes with libc's. */
struct scheduling {
    uint32_t size, policy;
    uint64_t flags;
    int32_t nice;
    uint32_t priority;
    uint64_t runtime, deadline, period;
};

uint64_t pace_cpu_time(void)
{
    return clock_read(CLOCK_THREAD_CPUTIME_ID);
}

/* A sampler that gets a processor only when the program blocks would see nothing but waiting. Since Linux 6.12 any
 * thread may ask for a short slice, which lets it in at once without giving it a larger share. Older kernels ignore
 * the request. */
static void ask_for_short_slices(void)
{
    struct scheduling wish = {0};
    if (syscall(SYS_sched_getattr, 0, &wish, sizeof wish, 0) != 0 || wish.policy != SCHED_NORMAL)
        return;
    wish.size = sizeof wish;
    wish.runtime = SHORTEST_SLICE_NS;
    syscall(SYS_sched_setattr, 0, &wish, 0);
}

/* Keeps the ticks from falling into step with a program that also works by the clock. */
static uint64_t jitter(const struct pace *pace)
{
    uint64_t range = pace->period_ns / 2 < LONGEST_JITTER_NS ? pace->period_ns / 2 : LONGEST_JITTER_NS;
    return map_hash(pace->due) % (range + 1);
}

static void on_timer(void *context)
{
    struct pace *pace = context;
    uint64_t started = pace_cpu_time();
    pace->callback(pace->context);
    if (!pace->running)
        return;
    uint64_t earliest = loop_now() + REST_PER_WORK * (pace_cpu_time() - started);
    pace->due += pace->period_ns;
    if (pace->due < earliest)
        pace->due += ((earliest - pace->due) / pace->period_ns + 1) * pace->period_ns;
    loop_add_timer(pace->loop, pace->due + jitter(pace), 0, on_timer, pace);
}

void pace_start(struct pace *pace, uint64_t first_delay_ns)
{
    ask_for_short_slices();
    /* With slack, the kernel would wake collect together with the program's own timers. */
    prctl(PR_SET_TIMERSLACK, 1);
    pace->running = true;
    pace->due = loop_now() + first_delay_ns;
    loop_add_timer(pace->loop, pace->due, 0, on_timer, pace);
}

void pace_stop(struct pace *pace)
{
    if (pace->running)
        loop_remove_timer(pace->loop, on_timer, pace);
    pace->running = false;
}
