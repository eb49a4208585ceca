#include "collect/engines/wall/poller.h"

#include <errno.h>
#include <stdlib.h>

#include "collect/engines/perf/sampler.h"
#include "collect/engines/ptrace/stop_sampler.h"
#include "collect/engines/threads/permission.h"
#include "collect/engines/threads/ticker.h"
#include "collect/engines/wall/blocked.h"
#include "collect/engines/wall/mutex.h"
#include "collect/engines/wall/reason.h"
#include "collect/engines/wall/schedule_log.h"
#include "collect/stream/records.h"
#include "formats/model/facts.h"

#define LABEL_KERNEL "[kernel]"
/* A wait that goes on is written this often, rather than at every tick. */
#define REPEAT_NS (250 * NS_PER_MS)
/* The most CPU time by which perf_event's latest sample lags behind a tick. */
#define PERF_PERIOD_NS 2003000
/* Shorter, since a sample from before a thread took a lock says nothing of why it holds it. */
#define HOLDER_PERIOD_NS 503000
#define FIRST_TICK_NS (10 * NS_PER_MS)
/* How long a running thread's ticks wait for its first perf_event sample. */
#define FIRST_SAMPLE_WAIT_NS (500 * NS_PER_MS)
/* Bounds how far one phase of a thread can colour the next. */
#define MOST_BACKLOG_NS (50 * NS_PER_MS)

/* Time that a thread's clocks have counted, and that ticks have yet to show. */
struct backlog {
    uint64_t clock;
    int64_t ns;
};

struct wall_account {
    bool known, waiting, ended;
    bool has_part;   /* of this wait, written since the last pause */
    bool keeps_wait; /* its stack, after it is over */
    struct wait wait;
    struct sample_weight waited; /* in `wait`, and not written yet */
    uint64_t seen_time, written_time;
    struct sample_weight brief; /* in waits too short to copy; it goes to the next one */

    struct sample_weight ready; /* running or waiting for a processor, and without a stack yet */
    struct backlog run_backlog, queue_backlog, kernel_backlog;
    struct stack running; /* the latest */
    uint64_t running_time, exec_time, blocked_time;
    long interrupted_call;
    struct task_clocks told; /* to the schedule log */
};

struct poller {
    struct run *run;
    struct poller_options options;
    struct thread_list thread_list;
    struct stack_event event, later_parts, holder_event;
    struct wait holder_wait;
    struct schedule_log log;
    struct ticker ticker;
    struct perf_sampler *sampler;
    struct stop_sampler *stop_sampler;
    bool paused;
    uint64_t ticks, tick_time, drain_time;
};

static void add_tick(struct sample_weight *charge, uint64_t nanoseconds)
{
    charge->nanoseconds += nanoseconds;
    charge->samples++;
}

static void flush_ticks(struct poller *poller, struct thread *thread, const struct stack *stack,
                        struct sample_weight *charge, uint64_t time)
{
    if (charge->samples)
        stack_event_write(&poller->event, stack, thread_origin(thread, time), *charge);
    charge->nanoseconds = charge->samples = 0;
}

/* The latest sample of a running thread will do, unless it has slept or called exec since. */
static const struct stack *holder_stack(struct poller *poller, struct thread *holder, const char **label)
{
    const struct wall_account *account = holder->account;
    enum sighting sighting =
        blocked_look(&poller->thread_list, holder, &poller->event, account->interrupted_call, &poller->holder_wait);
    if (sighting == SEEN_BLOCKED && !(holder->asked_to_stop && poller->holder_wait.stat.state == 't')) {
        *label = poller->holder_wait.reason;
        return &poller->holder_wait.stack;
    }
    uint64_t time = account->running_time;
    return time > account->seen_time && time > account->blocked_time && time > account->exec_time ? &account->running
                                                                                                  : NULL;
}

/* For the part of the wait that is written next. */
static void write_holder(struct poller *poller, const struct thread *waiter)
{
    const struct wall_account *account = waiter->account;
    struct thread *holder = mutex_find_holder(&poller->thread_list, waiter, &account->wait.call);
    if (!holder)
        return;
    struct sample_weight link = {.samples = (uint64_t)waiter->task.tid};
    const struct stack *stack = holder_stack(poller, holder, &link.label);
    if (holder == mutex_find_holder(&poller->thread_list, waiter, &account->wait.call))
        stack_event_write(&poller->holder_event, stack, thread_origin(holder, account->seen_time), link);
}

/* Dated when the wait was last seen, since the process may have replaced itself by now. */
static void write_wait(struct poller *poller, struct thread *thread)
{
    struct wall_account *account = thread->account;
    account->waited.label = account->wait.reason;
    account->written_time = account->seen_time;
    if (!account->waited.samples)
        return;
    stack_event_write(account->has_part ? &poller->later_parts : &poller->event, &account->wait.stack,
                      thread_origin(thread, account->seen_time), account->waited);
    account->waited = (struct sample_weight){0};
    account->has_part = true;
}

/* At each tick that finds the thread in its wait. A mutex may have another holder each time. */
static void update_wait(struct poller *poller, struct thread *thread, bool is_new)
{
    const struct wall_account *account = thread->account;
    bool has_holder = poller->options.finds_holders && mutex_may_be_awaited(&account->wait.call);
    if (has_holder)
        write_holder(poller, thread);
    if (is_new || has_holder || account->seen_time - account->written_time >= REPEAT_NS)
        write_wait(poller, thread);
}

static void add_clock_time(struct backlog *backlog, uint64_t clock, uint64_t most)
{
    backlog->ns += (int64_t)counter_growth(backlog->clock, clock);
    backlog->ns = backlog->ns < (int64_t)most ? backlog->ns : (int64_t)most;
    backlog->clock = clock;
}

static bool covers_tick(const struct backlog *backlog, uint64_t tick_ns)
{
    return backlog->ns > (int64_t)tick_ns / 2;
}

static void subtract_tick(struct backlog *backlog, uint64_t tick_ns)
{
    backlog->ns -= (int64_t)tick_ns;
    backlog->ns = backlog->ns > -(int64_t)MOST_BACKLOG_NS ? backlog->ns : -(int64_t)MOST_BACKLOG_NS;
}

/* perf_event has no sample of a thread that has woken and not run since. It is still where it slept. */
static const struct stack *stack_in_queue(const struct poller *poller, const struct thread *thread,
                                          const struct stack *running)
{
    const struct wall_account *account = thread->account;
    bool slept_last = account->seen_time > account->running_time && account->seen_time > account->exec_time;
    return poller->sampler && !thread->gone && account->keeps_wait && slept_last ? &account->wait.stack : running;
}

/* A look cannot tell whether a thread has a processor, for collect may just have taken it. So the ticks are dealt out
 * by the thread's clocks. The queue's clock also counts delays that belong to waits, so running has the greater say. */
static void write_ready(struct poller *poller, struct thread *thread, const struct stack *stack,
                        const struct task_clocks *clocks, uint64_t time)
{
    struct wall_account *account = thread->account;
    struct sample_weight *ready = &account->ready, ran = {0}, queued = {.label = REASON_CPU};
    struct sample_weight unseen = {.label = LABEL_KERNEL};
    if (poller->options.only_waits)
        *ready = (struct sample_weight){0};
    if (!ready->samples)
        return;
    uint64_t most = ready->nanoseconds + MOST_BACKLOG_NS;
    add_clock_time(&account->run_backlog, clocks->run_ns, 2 * most);
    add_clock_time(&account->queue_backlog, clocks->queued_ns, most);
    /* Without privileges perf_event skips the kernel, whose time must not go to the latest stack in the program. */
    struct task_stat stat;
    if (poller->sampler && !perf_sampler_sees_kernel(poller->sampler) && task_read_stat(&thread->task, &stat))
        add_clock_time(&account->kernel_backlog, stat.kernel_ns, most);

    for (; ready->samples; ready->samples--) {
        uint64_t tick_ns = ready->nanoseconds / ready->samples;
        ready->nanoseconds -= tick_ns;
        bool is_queued =
            covers_tick(&account->queue_backlog, tick_ns) && account->queue_backlog.ns > account->run_backlog.ns;
        bool is_unseen = !is_queued && covers_tick(&account->kernel_backlog, tick_ns);
        subtract_tick(is_queued ? &account->queue_backlog : &account->run_backlog, tick_ns);
        if (is_unseen)
            subtract_tick(&account->kernel_backlog, tick_ns);
        add_tick(is_queued ? &queued : is_unseen ? &unseen : &ran, tick_ns);
    }
    flush_ticks(poller, thread, stack, &ran, time);
    flush_ticks(poller, thread, stack_in_queue(poller, thread, stack), &queued, time);
    flush_ticks(poller, thread, NULL, &unseen, time);
}

static void write_pending(void *context, struct thread *thread)
{
    struct wall_account *account = thread->account;
    write_wait(context, thread);
    write_ready(context, thread, NULL, &account->wait.clocks, loop_now());
    flush_ticks(context, thread, NULL, &account->brief, loop_now());
}

static void write_all_pending(struct poller *poller)
{
    for (size_t i = 0; i < poller->thread_list.threads.count; i++)
        write_pending(poller, poller->thread_list.threads.items[i]);
}

static void deinit_account(void *pointer)
{
    struct wall_account *account = pointer;
    stack_deinit(&account->wait.stack);
    stack_deinit(&account->running);
}

static bool has_perf_stack(const struct wall_account *account)
{
    return !stack_is_empty(&account->running) && account->running_time > account->exec_time;
}

static void count_running(struct poller *poller, struct thread *thread, uint64_t tick_ns)
{
    struct wall_account *account = thread->account;
    if (poller->options.source == RUNNING_LEFT_OUT)
        return;
    add_tick(&account->ready, tick_ns);
    bool is_known =
        poller->stop_sampler ? stop_sampler_is_unmoved(thread, &account->wait.clocks) : has_perf_stack(account);
    if (is_known)
        write_ready(poller, thread, &account->running, &account->wait.clocks, loop_now());
    else if (poller->stop_sampler)
        stop_sampler_request(poller->stop_sampler, thread);
    else if (account->ready.nanoseconds > FIRST_SAMPLE_WAIT_NS)
        write_ready(poller, thread, NULL, &account->wait.clocks, loop_now());
}

static void on_stopped(void *context, struct thread *thread, const struct stopped_sample *sample)
{
    struct wall_account *account = thread->account;
    if (!reason_call_is_resumed(sample->call))
        account->interrupted_call = sample->call;
    write_ready(context, thread, sample->stack, &sample->clocks, sample->time);
    stack_swap(&account->running, sample->stack);
    account->running_time = sample->time;
}

/* Keeps each thread's latest sample, and lets only the other records through. */
static bool on_perf_record(void *context, const struct perf_event_header *record,
                           const struct perf_sample_fields *sample)
{
    struct poller *poller = context;
    bool is_exec = record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC;
    bool is_blocking = record->type == PERF_RECORD_SWITCH && record->misc & PERF_RECORD_MISC_SWITCH_OUT &&
                       !(record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);
    if (sample && sample->raw.size) {
        schedule_log_write_waking(&poller->log, sample);
        return false;
    }
    if (!sample && !is_exec && !is_blocking)
        return true;
    struct perf_origin origin = sample ? sample->origin : records_origin(record);
    struct thread *thread = thread_list_find(&poller->thread_list, (pid_t)origin.tid);
    if (!thread)
        return !sample;
    struct wall_account *account = thread->account;
    if (is_exec) {
        account->exec_time = origin.time;
    } else if (is_blocking) {
        account->blocked_time = origin.time > account->blocked_time ? origin.time : account->blocked_time;
    } else if (origin.time > account->running_time) {
        account->running_time = origin.time;
        stack_copy_sample(&account->running, sample, true);
        write_ready(poller, thread, &account->running, &account->wait.clocks, origin.time);
    }
    return !sample;
}

static void begin_wait(struct poller *poller, struct thread *thread, uint64_t tick_ns)
{
    struct wall_account *account = thread->account;
    struct wait *wait = &account->wait;
    add_tick(&account->brief, tick_ns);
    account->seen_time = loop_now();
    if (!poller->sampler) {
        if (!stack_event_write_context(&poller->event, thread, &wait->stat, wait->stack.pc, account->seen_time))
            return;
        stack_event_refresh_context(&poller->event, thread, &wait->stat, account->seen_time);
    }
    account->waiting = true;
    account->has_part = false;
    account->waited = account->brief;
    account->brief = (struct sample_weight){0};
    update_wait(poller, thread, true);
}

/* Whether the thread has not run since it was seen blocked. A wait lasts until the thread has a processor again. */
static bool continue_wait(struct poller *poller, struct thread *thread, uint64_t tick_ns)
{
    struct wall_account *account = thread->account;
    struct task_clocks clocks;
    if (task_read_clocks(&thread->task, &clocks) && task_clocks_equal(&account->wait.clocks, &clocks)) {
        if (account->ended)
            return true;
        add_tick(&account->waited, tick_ns);
        account->seen_time = loop_now();
        update_wait(poller, thread, false);
        return true;
    }
    write_wait(poller, thread);
    account->waiting = account->ended = false;
    return false;
}

static void init_account(struct poller *poller, struct thread *thread, bool count_from_now)
{
    struct wall_account *account = thread->account;
    struct task_stat stat;
    struct task_clocks clocks;
    account->known = true;
    account->interrupted_call = NO_CALL;
    if (!task_read_stat(&thread->task, &stat) || !task_read_clocks(&thread->task, &clocks))
        return;
    if (!poller->sampler)
        stack_event_name(&poller->event, thread, stat.name, loop_now());
    if (count_from_now) {
        account->told = clocks;
        account->run_backlog = (struct backlog){.clock = clocks.run_ns};
        account->queue_backlog = (struct backlog){.clock = clocks.queued_ns};
        account->kernel_backlog = (struct backlog){.clock = stat.kernel_ns};
    }
}

static void look(struct poller *poller, struct thread *thread, uint64_t tick_ns)
{
    struct wall_account *account = thread->account;
    if (!account->known)
        init_account(poller, thread, thread->existed);
    if ((account->waiting || account->ended) && continue_wait(poller, thread, tick_ns))
        return;
    enum sighting sighting =
        blocked_look(&poller->thread_list, thread, &poller->event, account->interrupted_call, &account->wait);
    if (sighting != SEEN_NOTHING)
        schedule_log_write_clocks(&poller->log, thread, &account->told, &account->wait.clocks);
    if (sighting != SEEN_RUNNING)
        account->keeps_wait = sighting == SEEN_BLOCKED;
    /* The stop that collect has asked for is not a wait of the program's. */
    if (sighting == SEEN_BLOCKED && thread->asked_to_stop && account->wait.stat.state == 't')
        sighting = SEEN_RUNNING;
    switch (sighting) {
    case SEEN_BLOCKED:
        begin_wait(poller, thread, tick_ns);
        break;
    case SEEN_BRIEFLY_BLOCKED:
        add_tick(&account->brief, tick_ns);
        break;
    case SEEN_RUNNING:
        count_running(poller, thread, tick_ns);
        break;
    case SEEN_ENDED:
        account->ended = true;
        break;
    case SEEN_NOTHING:
        permission_note_failure(&poller->thread_list, thread, errno);
        if (!thread->gone && thread->process->denied)
            flush_ticks(poller, thread, NULL, &(struct sample_weight){tick_ns, 1, NULL}, loop_now());
        break;
    }
}

/* After the last tick. A thread that perf_event has not sampled yet will be as soon as it has run for a period. */
static void stop_when_written(void *context)
{
    struct poller *poller = context;
    bool has_unwritten = false;
    for (size_t i = 0; i < poller->thread_list.threads.count && poller->sampler; i++) {
        const struct wall_account *account = poller->thread_list.threads.items[i]->account;
        has_unwritten |= account->ready.samples > 0;
    }
    if (!has_unwritten || loop_now() - poller->tick_time > FIRST_SAMPLE_WAIT_NS)
        loop_request_stop(poller->run->loop);
}

static void on_tick(void *context)
{
    struct poller *poller = context;
    thread_list_scan(&poller->thread_list);
    if (poller->sampler)
        perf_sampler_drain(poller->sampler);
    uint64_t now = loop_now();
    uint64_t tick_ns = poller->tick_time ? now - poller->tick_time : poller->options.period_ns;
    bool looked = false;
    for (size_t i = 0; i < poller->thread_list.threads.count && !poller->paused; i++) {
        struct thread *thread = poller->thread_list.threads.items[i];
        if (thread->process->before_exec)
            continue;
        look(poller, thread, tick_ns);
        looked = true;
    }
    if (!looked)
        return;
    poller->tick_time = now;
    if (++poller->ticks == poller->options.count) {
        ticker_stop(&poller->ticker);
        loop_add_timer(poller->run->loop, now, FIRST_TICK_NS, stop_when_written, poller);
    }
}

static enum start_result start_sampler(struct poller *poller, struct error *error)
{
    struct perf_event_attr attr;
    perf_attr_init(&attr, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
    uint64_t longest = poller->options.finds_holders ? HOLDER_PERIOD_NS : PERF_PERIOD_NS;
    attr.sample_period = poller->options.period_ns < longest ? poller->options.period_ns : longest;
    attr.context_switch = 1;
    struct event_description description = {
        .name = poller->options.event_name, .unit = UNIT_NANOSECONDS, .period = poller->options.period_ns};
    poller->sampler = perf_sampler_create(poller->run);
    perf_sampler_add(poller->sampler, &attr, &description, false);
    if (poller->log.has_wakings)
        perf_sampler_add_notices(poller->sampler, &poller->log.waking);
    perf_sampler_set_filter(poller->sampler, on_perf_record, poller);
    return perf_sampler_start(poller->sampler, error);
}

static enum start_result start_perf(struct poller *poller, struct error *error)
{
    if (schedule_log_find_wakings(&poller->log, error) && start_sampler(poller, error) == START_DONE)
        return START_DONE;
    perf_sampler_destroy(poller->sampler);
    poller->log.has_wakings = false;
    return start_sampler(poller, error);
}

enum start_result poller_create(struct run *run, const struct poller_options *options, struct poller **created,
                                struct error *error)
{
    if (!permission_check(run->target, options->source == RUNNING_BY_PTRACE, error))
        return START_REFUSED;
    struct poller *poller = memory_alloc(1, sizeof *poller);
    *poller =
        (struct poller){.run = run, .options = *options, .log.out = stream_buffer(run->stream), .paused = run->paused};
    enum start_result result = options->source == RUNNING_BY_PERF ? start_perf(poller, error) : START_DONE;
    if (result != START_DONE) {
        poller_destroy(poller);
        return result;
    }
    stack_event_init(&poller->event, run, options->event_name, options->period_ns);
    stack_event_init_later_parts(&poller->later_parts, run, options->event_name, options->period_ns);
    if (options->finds_holders)
        stack_event_init_wakers(&poller->holder_event, run, HELD_BY_NAME);
    thread_list_init(&poller->thread_list, run,
                     &(struct thread_list_options){sizeof(struct wall_account), deinit_account, write_pending, poller});
    if (options->source == RUNNING_BY_PTRACE)
        poller->stop_sampler = stop_sampler_create(&poller->thread_list, &poller->event, on_stopped, poller);
    poller->ticker =
        (struct ticker){.loop = run->loop, .period_ns = options->period_ns, .callback = on_tick, .context = poller};
    /* A process that runs already is worth a look at once. A new one is only loading. */
    bool at_once = run->target->scope != SCOPE_PROGRAM && options->period_ns > FIRST_TICK_NS;
    ticker_start(&poller->ticker, at_once ? FIRST_TICK_NS : options->period_ns);
    *created = poller;
    return START_DONE;
}

void poller_destroy(struct poller *poller)
{
    if (!poller)
        return;
    ticker_stop(&poller->ticker);
    stop_sampler_destroy(poller->stop_sampler);
    perf_sampler_destroy(poller->sampler);
    thread_list_deinit(&poller->thread_list);
    stack_deinit(&poller->holder_wait.stack);
    free(poller);
}

void poller_drain(struct poller *poller)
{
    if (poller->sampler)
        perf_sampler_drain(poller->sampler);
    /* A wait must not be held back for more than one round. */
    for (size_t i = 0; i < poller->thread_list.threads.count; i++) {
        struct thread *thread = poller->thread_list.threads.items[i];
        const struct wall_account *account = thread->account;
        if (account->waited.samples && account->seen_time < poller->drain_time)
            write_wait(poller, thread);
    }
    poller->drain_time = loop_now();
}

void poller_set_paused(struct poller *poller, bool paused)
{
    if (poller->sampler)
        perf_sampler_set_paused(poller->sampler, paused);
    schedule_log_write_break(&poller->log);
    poller->paused = paused;
    poller->tick_time = 0;
    for (size_t i = 0; i < poller->thread_list.threads.count && !paused; i++) {
        struct thread *thread = poller->thread_list.threads.items[i];
        struct wall_account *account = thread->account;
        write_wait(poller, thread);
        account->has_part = false;
        account->running_time = 0;
        if (!thread->process->before_exec)
            init_account(poller, thread, true);
    }
}

void poller_reap(struct poller *poller)
{
    if (poller->stop_sampler)
        stop_sampler_serve(poller->stop_sampler);
}

void poller_stop(struct poller *poller)
{
    ticker_stop(&poller->ticker);
    loop_remove_timer(poller->run->loop, stop_when_written, poller);
    if (poller->stop_sampler)
        stop_sampler_finish(poller->stop_sampler);
    if (poller->sampler) {
        perf_sampler_set_paused(poller->sampler, true);
        perf_sampler_drain(poller->sampler);
    }
    write_all_pending(poller);
    schedule_log_write_break(&poller->log);
}
