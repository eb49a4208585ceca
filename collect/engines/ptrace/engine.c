/* A CPU profile without perf_event. At each tick the threads that have a processor are stopped for a copy of their
 * stacks.
 *
 * One that is only waiting for a processor must not count: on a busy machine it would mostly be found in the call in
 * which it last slept. The kernel calls both "running". So a stop counts only if the thread came to it without being
 * scheduled anew, or if the tick itself has taken it off its processor.
 *
 * A thread's copies of one round share the CPU time that it has used since the round before, in equal parts. Giving
 * each the time since the one before it would favour whatever follows a sleep, which would get the end of the previous
 * burst of work too. */
#include <errno.h>
#include <stdlib.h>

#include "collect/engines/ptrace/pinning.h"
#include "collect/engines/ptrace/registers.h"
#include "collect/engines/ptrace/stop_sampler.h"
#include "collect/engines/threads/permission.h"
#include "collect/engines/threads/ticker.h"
#include "collect/target/launch.h"

/* One stack does not vouch for more time than this many periods, or milliseconds if that is more. */
#define MOST_PERIODS_PER_SAMPLE 100
/* What happens this long after a tick was due has another cause, and is not at a random instant. */
#define LATE_NS 150000
/* A thread that has run for this many periods without a sample takes any stop, so that no machine leaves it with none.
 */
#define STARVED_PERIODS 16
/* A thread that is found in a system call this often is stopped only from its own processor for a time: see pinning.h.
 */
#define STOPS_PER_CALL 16
#define LOCAL_TICKS 64

struct timed_stack {
    struct stack stack;
    uint64_t time;
};

struct cpu_account {
    bool known, asleep;
    struct task_clocks clocks; /* at the last look */
    uint64_t charged_ns;
    bool takes_any_stop; /* at the last look, collect had displaced it, or it was starved */
    bool had_siblings;
    unsigned call_score;
    uint64_t local_until; /* a tick */
    ARRAY(struct timed_stack) unwritten;
    uint64_t sampled_ns; /* the thread's clock at the last of those */
    struct stack stack;  /* the latest that is written */
    uint64_t stack_generation;
};

struct cpu_profile {
    struct run *run;
    struct thread_list thread_list;
    struct stack_event event;
    struct stop_sampler *stop_sampler;
    struct ticker ticker;
    struct pinning pinning;
    size_t pinned_index; /* in the list of threads */
    uint64_t ticks;
    uint64_t switch_time; /* when collect got its processor for this tick; 0 where the kernel does not say */
    uint64_t lateness;
    bool paused;
};

/* Time without a stack is left to the stream's ledger. */
static void write_time(struct cpu_profile *profile, const struct stack *stack, struct perf_origin origin,
                       struct sample_weight charge)
{
    if (charge.nanoseconds && stack && !stack_is_empty(stack))
        stack_event_write(&profile->event, stack, origin, charge);
}

/* Of the time up to `clock_ns`, as much as `count` stacks can vouch for. */
static uint64_t take_time(struct cpu_profile *profile, struct thread *thread, uint64_t clock_ns, size_t count)
{
    struct cpu_account *account = thread->account;
    uint64_t period = profile->ticker.period_ns > NS_PER_MS ? profile->ticker.period_ns : NS_PER_MS;
    uint64_t used = counter_growth(account->charged_ns, clock_ns);
    uint64_t most = count * MOST_PERIODS_PER_SAMPLE * period;
    account->charged_ns += used;
    return used < most ? used : most;
}

static void write_stacks(struct cpu_profile *profile, struct thread *thread)
{
    struct cpu_account *account = thread->account;
    size_t count = account->unwritten.count;
    uint64_t rest = count ? take_time(profile, thread, account->sampled_ns, count) : 0;
    for (size_t i = 0; i < count; i++) {
        struct timed_stack *next = &account->unwritten.items[i];
        uint64_t part = rest / (count - i);
        rest -= part;
        write_time(profile, &next->stack, thread_origin(thread, next->time), (struct sample_weight){part, 1, NULL});
        stack_swap(&account->stack, &next->stack);
        stack_deinit(&next->stack);
    }
    account->unwritten.count = 0;
}

static bool needs_local_stops(const struct cpu_profile *profile, const struct cpu_account *account)
{
    return profile->ticks < account->local_until;
}

static void note_call(const struct cpu_profile *profile, struct cpu_account *account, bool is_in_call)
{
    if (!is_in_call) {
        account->call_score -= account->call_score > 0;
    } else if (account->call_score < STOPS_PER_CALL) {
        account->call_score += STOPS_PER_CALL;
    } else {
        account->local_until = profile->ticks + LOCAL_TICKS;
    }
}

static void restart_clock(struct cpu_profile *profile, struct thread *thread, uint64_t clock_ns)
{
    struct cpu_account *account = thread->account;
    write_stacks(profile, thread);
    account->charged_ns = account->sampled_ns = clock_ns;
}

static void on_sample(void *context, struct thread *thread, const struct stopped_sample *sample)
{
    struct cpu_profile *profile = context;
    struct cpu_account *account = thread->account;
    if (!needs_local_stops(profile, account))
        note_call(profile, account, sample->call != NO_CALL);
    if (profile->paused || (sample->clocks.arrivals != account->clocks.arrivals && !account->takes_any_stop))
        return;
    /* A thread that calls exec takes its leader's id, and brings a clock that has been counted already. */
    if (account->stack_generation != thread->process->space.generation && account->had_siblings)
        restart_clock(profile, thread, counter_growth(profile->ticker.period_ns, sample->clocks.run_ns));
    account->had_siblings = thread->process->thread_count > 1;
    account->stack_generation = thread->process->space.generation;
    account->clocks = sample->clocks;
    account->sampled_ns = sample->clocks.run_ns;
    ARRAY_PUSH(&account->unwritten, (struct timed_stack){.time = sample->time});
    stack_swap(&account->unwritten.items[account->unwritten.count - 1].stack, sample->stack);
}

/* The time after a thread's last sample belongs to that sample as much as the time before it. */
static void write_pending(void *context, struct thread *thread)
{
    struct cpu_profile *profile = context;
    struct cpu_account *account = thread->account;
    if (!account->known)
        return;
    write_stacks(profile, thread);
    if (!thread->gone)
        task_read_clocks(&thread->task, &account->clocks);
    if (profile->paused)
        account->charged_ns = account->clocks.run_ns;
    uint64_t rest = take_time(profile, thread, account->clocks.run_ns, 1);
    bool is_current = account->stack_generation == thread->process->space.generation;
    write_time(profile, is_current ? &account->stack : NULL, thread_origin(thread, loop_now()),
               (struct sample_weight){.nanoseconds = rest});
}

static void write_all_pending(struct cpu_profile *profile)
{
    for (size_t i = 0; i < profile->thread_list.threads.count; i++)
        write_pending(profile, profile->thread_list.threads.items[i]);
}

static void deinit_account(void *pointer)
{
    struct cpu_account *account = pointer;
    for (size_t i = 0; i < account->unwritten.count; i++)
        stack_deinit(&account->unwritten.items[i].stack);
    free(account->unwritten.items);
    stack_deinit(&account->stack);
}

/* Whether the thread lost this processor when the tick was due, and has not run since. Others may have had it between.
 */
static bool is_displaced(const struct cpu_profile *profile, struct thread *thread)
{
    uint64_t waited = profile->switch_time ? profile->switch_time - task_read_switch_time(&thread->task) : 0;
    return waited <= profile->lateness && profile->lateness - waited < LATE_NS;
}

static bool look(struct cpu_profile *profile, struct thread *thread)
{
    struct cpu_account *account = thread->account;
    struct task_clocks clocks;
    if (!task_read_clocks(&thread->task, &clocks))
        return false;
    if ((account->asleep && task_clocks_equal(&account->clocks, &clocks)) || stop_sampler_is_unmoved(thread, &clocks))
        return true;
    if (profile->paused || (thread->existed && !account->known) || clocks.run_ns < account->clocks.run_ns)
        restart_clock(profile, thread, clocks.run_ns);
    account->known = true;
    account->clocks = clocks;

    struct task_stat stat;
    if (!task_read_stat(&thread->task, &stat))
        return false;
    /* Until it has a sample, so that time without one has a name. */
    if (!account->stack_generation)
        stack_event_name(&profile->event, thread, stat.name, loop_now());
    account->asleep = stat.state != 'R';
    thread->processor = stat.processor;
    bool is_starved = counter_growth(account->sampled_ns, clocks.run_ns) > STARVED_PERIODS * profile->ticker.period_ns;
    if (account->asleep || profile->paused)
        return true;
    bool is_here = stat.processor == sched_getcpu();
    account->takes_any_stop = is_starved || (is_here && is_displaced(profile, thread));
    if (account->takes_any_stop || (!is_here && profile->lateness < LATE_NS && !needs_local_stops(profile, account)))
        stop_sampler_request(profile->stop_sampler, thread);
    return true;
}

/* The threads that need local stops take turns. */
static void pin_for_next_tick(void *context)
{
    struct cpu_profile *profile = context;
    size_t count = profile->thread_list.threads.count;
    for (size_t i = 0; i < count && !profile->paused; i++) {
        profile->pinned_index = (profile->pinned_index + 1) % count;
        const struct thread *thread = profile->thread_list.threads.items[profile->pinned_index];
        struct cpu_account *account = thread->account;
        if (!needs_local_stops(profile, account))
            continue;
        if (pinning_set(&profile->pinning, thread->processor))
            return;
        account->local_until = 0;
    }
}

static void on_tick(void *context)
{
    struct cpu_profile *profile = context;
    bool needs_pinning = false;
    profile->lateness = loop_now() - profile->ticker.due;
    profile->switch_time = task_read_switch_time(&profile->thread_list.self);
    profile->ticks++;
    thread_list_scan(&profile->thread_list);
    for (size_t i = 0; i < profile->thread_list.threads.count; i++) {
        struct thread *thread = profile->thread_list.threads.items[i];
        if (!thread->process->before_exec && !thread->asked_to_stop && !look(profile, thread))
            permission_note_failure(&profile->thread_list, thread, errno);
        needs_pinning |= needs_local_stops(profile, thread->account);
    }
    /* Unpinned while it serves the stops, or the thread would find its processor taken, and move to another. */
    pinning_clear(&profile->pinning);
    if (needs_pinning)
        loop_add_timer(profile->run->loop, loop_now() + profile->ticker.period_ns / 4, 0, pin_for_next_tick, profile);
}

static void drain(void *state)
{
    struct cpu_profile *profile = state;
    for (size_t i = 0; i < profile->thread_list.threads.count; i++)
        write_stacks(profile, profile->thread_list.threads.items[i]);
}

static enum start_result prepare(void *state, struct run *run, struct error *error)
{
    (void)state;
    return stop_sampler_check_options(run, error) && registers_check_support(error) ? START_DONE : START_REFUSED;
}

static enum start_result attach(void *state, struct run *run, struct error *error)
{
    if (!permission_check(run->target, true, error))
        return START_REFUSED;
    struct cpu_profile *profile = state;
    uint64_t frequency = run->sampling->frequency ? run->sampling->frequency : SAMPLING_DEFAULT_FREQUENCY;
    uint64_t period = NS_PER_SECOND / frequency;
    profile->run = run;
    profile->paused = run->paused;
    stack_event_init(&profile->event, run, "cpu-clock", period);
    thread_list_init(&profile->thread_list, run,
                     &(struct thread_list_options){sizeof(struct cpu_account), deinit_account, write_pending, profile});
    profile->stop_sampler = stop_sampler_create(&profile->thread_list, &profile->event, on_sample, profile);
    profile->ticker = (struct ticker){.loop = run->loop, .period_ns = period, .callback = on_tick, .context = profile};
    ticker_start(&profile->ticker, 0);
    return START_DONE;
}

static void set_paused(void *state, bool paused)
{
    struct cpu_profile *profile = state;
    write_all_pending(profile);
    profile->paused = paused;
}

static void reap(void *state)
{
    struct cpu_profile *profile = state;
    stop_sampler_serve(profile->stop_sampler);
    if (profile->run->target->child_ended || !launch_has_ended(profile->run->target->child))
        return;
    struct thread *leader = thread_list_find(&profile->thread_list, profile->run->target->child);
    if (leader)
        write_pending(profile, leader);
    launch_reap(profile->run->target);
}

static bool stop(void *state, struct error *error)
{
    (void)error;
    struct cpu_profile *profile = state;
    ticker_stop(&profile->ticker);
    pinning_clear(&profile->pinning);
    stop_sampler_finish(profile->stop_sampler);
    write_all_pending(profile);
    return true;
}

static void destroy(void *state)
{
    struct cpu_profile *profile = state;
    ticker_stop(&profile->ticker);
    stop_sampler_destroy(profile->stop_sampler);
    thread_list_deinit(&profile->thread_list);
}

const struct engine engine_ptrace = {
    .name = "ptrace",
    .manner = "by ptrace",
    .rank = 20,
    .state_size = sizeof(struct cpu_profile),
    .prepare = prepare,
    .attach = attach,
    .drain = drain,
    .set_paused = set_paused,
    .reap = reap,
    .stop = stop,
    .destroy = destroy,
};
