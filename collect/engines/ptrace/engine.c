/* A CPU profile without perf_event. At each tick the threads that are running are stopped for a copy of their stacks,
 * and each copy weighs the CPU time that its thread has used since the one before. */
#include <errno.h>

#include "collect/engines/ptrace/stop_sampler.h"
#include "collect/engines/threads/permission.h"
#include "collect/engines/threads/ticker.h"
#include "collect/target/launch.h"

/* One stack does not vouch for more time than this many periods, or milliseconds if that is more. */
#define MOST_PERIODS_PER_SAMPLE 100
#define SLEEPING_PLACES 32

struct cpu_account {
    bool known, asleep;
    struct task_clocks clocks; /* at the last look */
    uint64_t charged_ns;
    uint64_t preemptions, sleeps;
    uint64_t earlier_sleeps;                   /* at the look before the last */
    bool was_preempted;                        /* between those two */
    uint32_t sleeping_places[SLEEPING_PLACES]; /* a cache of hashes */
    struct stack stack;                        /* the latest */
    uint64_t stack_generation;
};

struct cpu_profile {
    struct run *run;
    struct thread_list thread_list;
    struct stack_event event;
    struct stop_sampler *stop_sampler;
    struct ticker ticker;
    bool paused;
};

/* Time without a stack is left to the stream's ledger. */
static void write_time(struct cpu_profile *profile, const struct stack *stack, struct perf_origin origin,
                       struct sample_weight charge)
{
    if (charge.nanoseconds && stack && !stack_is_empty(stack))
        stack_event_write(&profile->event, stack, origin, charge);
}

static void give_up_old_time(struct cpu_profile *profile, struct thread *thread)
{
    struct cpu_account *account = thread->account;
    uint64_t period = profile->ticker.period_ns > NS_PER_MS ? profile->ticker.period_ns : NS_PER_MS;
    uint64_t excess = counter_growth(account->charged_ns + MOST_PERIODS_PER_SAMPLE * period, account->clocks.run_ns);
    account->charged_ns += excess;
}

/* A thread that has woken and is waiting for a processor stops in the call in which it slept. On a busy machine that is
 * most of its stops, though it spends no CPU time there. The kernel does not say why a thread last lost its processor,
 * only how often it has slept and been preempted. Where it has done both, the place decides. */
static bool is_just_awake(struct cpu_account *account, const struct stopped_sample *sample)
{
    if (sample->call == NO_CALL || sample->clocks.arrivals == account->clocks.arrivals)
        return false;
    if (sample->sleeps <= account->earlier_sleeps + 1)
        return !account->was_preempted;
    uint64_t place = map_hash(map_hash(sample->stack->pc) + sample->sp);
    uint32_t *slot = &account->sleeping_places[(place >> 32) % SLEEPING_PLACES];
    if (!account->was_preempted || sample->sleeps > account->sleeps + 1)
        *slot = (uint32_t)place;
    return *slot == (uint32_t)place;
}

static void on_sample(void *context, struct thread *thread, const struct stopped_sample *sample)
{
    struct cpu_profile *profile = context;
    struct cpu_account *account = thread->account;
    bool is_useless = profile->paused || is_just_awake(account, sample);
    account->sleeps = sample->call != NO_CALL ? sample->sleeps : account->sleeps + 1;
    if (is_useless)
        return;
    give_up_old_time(profile, thread);
    write_time(profile, sample->stack, thread_origin(thread, sample->time),
               (struct sample_weight){counter_growth(account->charged_ns, sample->clocks.run_ns), 1, NULL});
    account->clocks = sample->clocks;
    account->charged_ns = sample->clocks.run_ns;
    stack_swap(&account->stack, sample->stack);
    account->stack_generation = thread->process->space.generation;
}

/* The time after a thread's last sample belongs to that sample as much as the time before it. */
static void settle(void *context, struct thread *thread)
{
    struct cpu_profile *profile = context;
    struct cpu_account *account = thread->account;
    if (!account->known)
        return;
    if (!thread->gone)
        task_read_clocks(&thread->task, &account->clocks);
    uint64_t now = loop_now(), rest = 0;
    if (!profile->paused) {
        give_up_old_time(profile, thread);
        rest = counter_growth(account->charged_ns, account->clocks.run_ns);
    }
    bool is_current = account->stack_generation == thread->process->space.generation;
    write_time(profile, is_current ? &account->stack : NULL, thread_origin(thread, now),
               (struct sample_weight){.nanoseconds = rest});
    account->charged_ns = account->clocks.run_ns;
}

static void settle_all(struct cpu_profile *profile)
{
    for (size_t i = 0; i < profile->thread_list.threads.count; i++)
        settle(profile, profile->thread_list.threads.items[i]);
}

static void deinit_account(void *account)
{
    stack_deinit(&((struct cpu_account *)account)->stack);
}

static bool look(struct cpu_profile *profile, struct thread *thread)
{
    struct cpu_account *account = thread->account;
    struct task_clocks clocks;
    if (!task_read_clocks(&thread->task, &clocks))
        return false;
    if ((account->asleep && task_clocks_equal(&account->clocks, &clocks)) || stop_sampler_is_unmoved(thread, &clocks))
        return true;
    if (profile->paused || (thread->existed && !account->known) || clocks.run_ns < account->charged_ns)
        account->charged_ns = clocks.run_ns;
    account->known = true;
    account->clocks = clocks;

    struct task_stat stat;
    struct task_status status;
    /* Until it has a sample, so that time without one has a name. */
    if (stack_is_empty(&account->stack) && task_read_stat(&thread->task, &stat))
        stack_event_name(&profile->event, thread, stat.name, loop_now());
    if (!task_read_status(&thread->task, &status))
        return false;
    account->asleep = status.state != 'R';
    account->was_preempted = status.preemptions != account->preemptions;
    account->preemptions = status.preemptions;
    account->earlier_sleeps = account->sleeps;
    account->sleeps = status.sleeps;
    if (!account->asleep && !profile->paused)
        stop_sampler_request(profile->stop_sampler, thread);
    return true;
}

static void on_tick(void *context)
{
    struct cpu_profile *profile = context;
    thread_list_scan(&profile->thread_list);
    for (size_t i = 0; i < profile->thread_list.threads.count; i++) {
        struct thread *thread = profile->thread_list.threads.items[i];
        if (!thread->process->before_exec && !thread->asked_to_stop && !look(profile, thread))
            permission_note_failure(&profile->thread_list, thread, errno);
    }
}

static enum start_result prepare(void *state, struct run *run, struct error *error)
{
    (void)state;
    return stop_sampler_check_options(run, error) ? START_DONE : START_REFUSED;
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
                     &(struct thread_list_options){sizeof(struct cpu_account), deinit_account, settle, profile});
    profile->stop_sampler = stop_sampler_create(&profile->thread_list, &profile->event, on_sample, profile);
    profile->ticker = (struct ticker){.loop = run->loop, .period_ns = period, .callback = on_tick, .context = profile};
    ticker_start(&profile->ticker, 0);
    return START_DONE;
}

static void set_paused(void *state, bool paused)
{
    struct cpu_profile *profile = state;
    settle_all(profile);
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
        settle(profile, leader);
    launch_reap(profile->run->target);
}

static bool stop(void *state, struct error *error)
{
    (void)error;
    struct cpu_profile *profile = state;
    ticker_stop(&profile->ticker);
    stop_sampler_finish(profile->stop_sampler);
    settle_all(profile);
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
    .set_paused = set_paused,
    .reap = reap,
    .stop = stop,
    .destroy = destroy,
};
