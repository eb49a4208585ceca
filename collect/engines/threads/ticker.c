#include "collect/engines/threads/ticker.h"

#include <sys/prctl.h>
#include <time.h>

#include "collect/system/scheduling.h"
#include "formats/core/map.h"

#define REST_PER_WORK 2
#define LONGEST_JITTER_NS (20 * NS_PER_MS)

uint64_t ticker_cpu_time(void)
{
    return clock_read(CLOCK_THREAD_CPUTIME_ID);
}

/* Random, so that ticks do not fall into step with a program that works by the clock. Each gap is counted from the tick
 * before: around fixed times, a late tick would also follow a long gap, and so weigh more than an early one. */
static uint64_t next_gap(const struct ticker *ticker)
{
    uint64_t range = ticker->period_ns < LONGEST_JITTER_NS ? ticker->period_ns : LONGEST_JITTER_NS;
    return ticker->period_ns - range / 2 + map_hash(ticker->due) % (range + 1);
}

static void on_timer(void *context)
{
    struct ticker *ticker = context;
    ticker->callback(ticker->context);
    if (!ticker->running)
        return;
    uint64_t used = ticker_cpu_time(), earliest = loop_now() + REST_PER_WORK * (used - ticker->used_ns);
    ticker->used_ns = used;
    ticker->due += next_gap(ticker);
    if (ticker->due < earliest)
        ticker->due = earliest + map_hash(earliest) % ticker->period_ns;
    loop_add_timer(ticker->loop, ticker->due, 0, on_timer, ticker);
}

void ticker_start(struct ticker *ticker, uint64_t first_delay_ns)
{
    /* A sampler that gets a processor only when the program blocks would see nothing but waiting. */
    scheduling_ask_for_short_slices();
    /* With slack, the kernel would wake collect together with the program's own timers. */
    prctl(PR_SET_TIMERSLACK, 1);
    ticker->running = true;
    ticker->used_ns = ticker_cpu_time();
    ticker->due = loop_now() + first_delay_ns;
    loop_add_timer(ticker->loop, ticker->due, 0, on_timer, ticker);
}

void ticker_stop(struct ticker *ticker)
{
    if (ticker->running)
        loop_remove_timer(ticker->loop, on_timer, ticker);
    ticker->running = false;
}
