#include "fold/replay/scheduler.h"

#include <stdio.h>
#include <stdlib.h>

#include "formats/recording/tracepoint.h"

/* sched_switch's prev_state has none of these if the thread can still run. A higher bit marks a preemption. */
#define BLOCKED_STATES 0xff

enum thread_state {
    THREAD_UNKNOWN,
    THREAD_RUNNING,
    THREAD_ASLEEP,
    THREAD_READY,
};

struct delay {
    uint64_t length, count;
};

struct scheduled_thread {
    uint32_t pid, tid;
    char name[64];
    enum thread_state state;
    uint64_t since;
    bool has_switches;
    struct thread_schedule sums;
    ARRAY(struct delay) delays;
    uint64_t stated_run, stated_arrivals; /* by the kernel's own sums */
    bool has_clocks;
    uint64_t from_clocks; /* how many of the delays are */
    /* What the kernel's sums have counted, less the delays that are in `delays`. */
    uint64_t unexplained_time, unexplained_count;
};

struct sched_tracepoint {
    enum {
        TRACEPOINT_OTHER,
        TRACEPOINT_SWITCH,
        TRACEPOINT_WAKING,
        TRACEPOINT_NEW,
        TRACEPOINT_RUNTIME
    } kind;
    struct tracepoint_field pid, comm, next_pid, next_comm, value;
};

void scheduler_deinit(struct scheduler *scheduler)
{
    for (size_t i = 0; i < scheduler->threads.count; i++)
        free(scheduler->threads.items[i]->delays.items);
    free(scheduler->threads.items);
    map_deinit(&scheduler->latest_by_tid);
    map_deinit(&scheduler->tracepoint_of_event);
    arena_deinit(&scheduler->arena);
}

static struct scheduled_thread *thread_of(struct scheduler *scheduler, uint32_t tid)
{
    struct scheduled_thread *thread = (struct scheduled_thread *)map_get(&scheduler->latest_by_tid, tid);
    if (!thread) {
        thread = arena_alloc(&scheduler->arena, sizeof *thread);
        thread->tid = tid;
        ARRAY_PUSH(&scheduler->threads, thread);
        *map_slot(&scheduler->latest_by_tid, tid) = (uintptr_t)thread;
    }
    return thread;
}

static struct scheduled_thread *named_thread(struct scheduler *scheduler, uint32_t tid, struct span name)
{
    struct scheduled_thread *thread = thread_of(scheduler, tid);
    if (name.size)
        snprintf(thread->name, sizeof thread->name, "%.*s", SPAN_ARGS(name));
    return thread;
}

static struct scheduled_thread *thread_of_record(struct scheduler *scheduler, const struct record *record)
{
    const struct thread *known = processes_thread(scheduler->processes, record->pid, record->tid);
    struct scheduled_thread *thread = named_thread(scheduler, record->tid, span_of(known->comm));
    thread->pid = record->pid;
    return thread;
}

/* On the timeline's clock, and moved into the range of --time. */
static uint64_t clamp(const struct scheduler *scheduler, uint64_t time)
{
    const struct selection *selection = scheduler->sink->selector.selection;
    time = time > scheduler->origin ? time - scheduler->origin : 0;
    if (!selection->has_time_range)
        return time;
    return time < selection->time_from ? selection->time_from : time > selection->time_to ? selection->time_to : time;
}

/* A switch or a delay belongs to the range in which it ends. */
static bool is_in_range(const struct scheduler *scheduler)
{
    const struct selection *selection = scheduler->sink->selector.selection;
    uint64_t time = scheduler->now > scheduler->origin ? scheduler->now - scheduler->origin : 0;
    return !selection->has_time_range || (time >= selection->time_from && time < selection->time_to);
}

static void add_delays(const struct scheduler *scheduler, struct scheduled_thread *thread, uint64_t sum, uint64_t count)
{
    thread->unexplained_time -= sum;
    thread->unexplained_count -= count;
    if (!is_in_range(scheduler))
        return;
    uint64_t length = sum / count, end = scheduler->now > scheduler->origin ? scheduler->now - scheduler->origin : 0;
    ARRAY_PUSH(&thread->delays, (struct delay){length, count});
    thread->sums.delays += count;
    thread->sums.delay_sum += sum;
    if (length > thread->sums.delay_max) {
        thread->sums.delay_max = length;
        thread->sums.max_start = end > length ? end - length : 0;
    }
}

static void enter(const struct scheduler *scheduler, struct scheduled_thread *thread, enum thread_state state)
{
    thread->state = state;
    thread->since = scheduler->now;
}

static void wake(const struct scheduler *scheduler, struct scheduled_thread *thread)
{
    if (thread->state == THREAD_ASLEEP || thread->state == THREAD_UNKNOWN)
        enter(scheduler, thread, THREAD_READY);
}

static void switch_in(const struct scheduler *scheduler, struct scheduled_thread *thread)
{
    if (thread->state == THREAD_READY)
        add_delays(scheduler, thread, scheduler->now - thread->since, 1);
    else if (thread->state != THREAD_UNKNOWN)
        thread->sums.missed += is_in_range(scheduler);
    thread->has_switches = true;
    enter(scheduler, thread, THREAD_RUNNING);
}

static void end_run(const struct scheduler *scheduler, struct scheduled_thread *thread, enum thread_state next)
{
    if (thread->state == THREAD_RUNNING)
        thread->sums.run += clamp(scheduler, scheduler->now) - clamp(scheduler, thread->since);
    enter(scheduler, thread, next);
}

static void switch_out(const struct scheduler *scheduler, struct scheduled_thread *thread, bool can_run)
{
    /* It was running when the recording began, or else its arrival was not recorded. */
    if (thread->state == THREAD_UNKNOWN && scheduler->recording->is_ours) {
        thread->state = THREAD_RUNNING;
        thread->since = thread->since > scheduler->since ? thread->since : scheduler->since;
    } else if (thread->state != THREAD_UNKNOWN && thread->state != THREAD_RUNNING) {
        thread->sums.missed += is_in_range(scheduler);
    }
    thread->sums.switches += is_in_range(scheduler);
    thread->has_switches = true;
    end_run(scheduler, thread, can_run ? THREAD_READY : THREAD_ASLEEP);
}

/* A reading and a switch may be recorded in the wrong order, which leaves a debt for the next reading. */
static void take_clocks(const struct scheduler *scheduler, struct scheduled_thread *thread,
                        const struct schedule_record *clocks)
{
    if (is_in_range(scheduler)) {
        thread->stated_run += clocks->run_ns;
        thread->stated_arrivals += clocks->arrivals;
    }
    thread->has_clocks = true;
    thread->unexplained_time += clocks->queued_ns;
    thread->unexplained_count += clocks->arrivals;
    if ((int64_t)thread->unexplained_count <= 0)
        return;
    if (is_in_range(scheduler)) {
        thread->from_clocks += thread->unexplained_count;
        thread->sums.averaged += thread->unexplained_count > 1 ? thread->unexplained_count : 0;
    }
    add_delays(scheduler, thread, (int64_t)thread->unexplained_time > 0 ? thread->unexplained_time : 0,
               thread->unexplained_count);
}

static void forget_states(struct scheduler *scheduler)
{
    for (size_t i = 0; i < scheduler->threads.count; i++)
        end_run(scheduler, scheduler->threads.items[i], THREAD_UNKNOWN);
    scheduler->since = scheduler->now;
}

static void take_change(struct scheduler *scheduler, const struct record *record)
{
    enum schedule_change change = record->schedule.change;
    if (change == SCHEDULE_BREAK) {
        forget_states(scheduler);
    } else if (change == SCHEDULE_WOKEN) {
        wake(scheduler, thread_of(scheduler, record->tid));
    } else if (change == SCHEDULE_CLOCKS) {
        take_clocks(scheduler, thread_of_record(scheduler, record), &record->schedule);
    } else if (!scheduler->has_switch_tracepoint && change == SCHEDULE_IN) {
        switch_in(scheduler, thread_of_record(scheduler, record));
    } else if (!scheduler->has_switch_tracepoint) {
        switch_out(scheduler, thread_of_record(scheduler, record), change == SCHEDULE_PREEMPTED);
    }
}

static const struct sched_tracepoint *tracepoint_of(struct scheduler *scheduler, const struct recorded_event *event)
{
    static const struct {
        const char *name, *pid, *comm, *value;
        int kind;
    } known[] = {
        {"sched:sched_switch", "prev_pid", "prev_comm", "prev_state", TRACEPOINT_SWITCH},
        {"sched:sched_waking", "pid", "comm", "", TRACEPOINT_WAKING},
        {"sched:sched_wakeup", "pid", "comm", "", TRACEPOINT_WAKING},
        {"sched:sched_wakeup_new", "pid", "comm", "", TRACEPOINT_NEW},
        {"sched:sched_stat_runtime", "pid", "comm", "runtime", TRACEPOINT_RUNTIME},
    };
    uint64_t *slot = map_slot(&scheduler->tracepoint_of_event, event->index + 1);
    if (*slot)
        return (const struct sched_tracepoint *)*slot;
    struct sched_tracepoint *tracepoint = arena_alloc(&scheduler->arena, sizeof *tracepoint);
    *slot = (uintptr_t)tracepoint;
    struct span format = recording_format(scheduler->recording, event);
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (strcmp(event->name, known[i].name) != 0 ||
            !tracepoint_find_field(format, span_of(known[i].pid), &tracepoint->pid))
            continue;
        tracepoint->kind = known[i].kind;
        tracepoint_find_field(format, span_of(known[i].comm), &tracepoint->comm);
        tracepoint_find_field(format, span_of(known[i].value), &tracepoint->value);
        tracepoint_find_field(format, SPAN("next_pid"), &tracepoint->next_pid);
        tracepoint_find_field(format, SPAN("next_comm"), &tracepoint->next_comm);
    }
    return tracepoint;
}

static void take_tracepoint(struct scheduler *scheduler, const struct record *record)
{
    const struct sched_tracepoint *tracepoint = tracepoint_of(scheduler, record->sample.event);
    if (tracepoint->kind == TRACEPOINT_OTHER)
        return;
    struct span raw = record->sample.raw;
    struct scheduled_thread *thread = named_thread(scheduler, (uint32_t)tracepoint_number(&tracepoint->pid, raw),
                                                   tracepoint_text(&tracepoint->comm, raw));
    thread->pid = thread->tid == record->tid ? record->pid : thread->pid;
    uint64_t value = tracepoint_number(&tracepoint->value, raw);
    if (tracepoint->kind == TRACEPOINT_SWITCH) {
        scheduler->has_switch_tracepoint = true;
        switch_out(scheduler, thread, !(value & BLOCKED_STATES));
        switch_in(scheduler, named_thread(scheduler, (uint32_t)tracepoint_number(&tracepoint->next_pid, raw),
                                          tracepoint_text(&tracepoint->next_comm, raw)));
    } else if (tracepoint->kind == TRACEPOINT_RUNTIME) {
        thread->stated_run += is_in_range(scheduler) ? value : 0;
    } else {
        wake(scheduler, thread);
    }
}

/* collect follows a thread from its birth to its end, and neither is a switch. */
static void take_life_event(struct scheduler *scheduler, const struct record *record)
{
    struct scheduled_thread *thread = (struct scheduled_thread *)map_get(&scheduler->latest_by_tid, record->tid);
    if (record->kind == KIND_FORK) {
        map_remove(&scheduler->latest_by_tid, record->tid);
        enter(scheduler, thread_of(scheduler, record->tid), THREAD_READY);
    } else if (record->kind == KIND_EXIT && thread) {
        end_run(scheduler, thread_of_record(scheduler, record), THREAD_UNKNOWN);
    }
}

void scheduler_apply(struct scheduler *scheduler, const struct record *record, uint64_t start)
{
    if (record->time == 0 || record->time == UINT64_MAX)
        return;
    const struct selector *selector = &scheduler->sink->selector;
    bool is_tracepoint = record->kind == KIND_SAMPLE && record->sample.raw.size;
    scheduler->origin = selector->has_origin ? selector->origin : start && !is_tracepoint ? start : record->time;
    scheduler->now = record->time > scheduler->now ? record->time : scheduler->now;
    scheduler->since = scheduler->since ?: record->time;
    if (record->kind == KIND_SCHEDULE)
        take_change(scheduler, record);
    else if (is_tracepoint)
        take_tracepoint(scheduler, record);
    else if (scheduler->recording->is_ours)
        take_life_event(scheduler, record);
}

static int compare_delays(const void *a, const void *b)
{
    return COMPARE(((const struct delay *)a)->length, ((const struct delay *)b)->length);
}

/* The shortest delay that at most one in a hundred exceeds. */
static uint64_t find_p99(struct scheduled_thread *thread)
{
    memory_sort(thread->delays.items, thread->delays.count, sizeof *thread->delays.items, compare_delays);
    uint64_t longer = 0;
    for (size_t i = thread->delays.count; i-- > 0;)
        if ((longer += thread->delays.items[i].count) > thread->sums.delays / 100)
            return thread->delays.items[i].length;
    return 0;
}

void scheduler_finish(struct scheduler *scheduler)
{
    const struct recording *recording = scheduler->recording;
    if (!scheduler->has_switch_tracepoint)
        forget_states(scheduler);
    for (size_t i = 0; i < scheduler->threads.count; i++) {
        struct scheduled_thread *thread = scheduler->threads.items[i];
        struct thread_schedule sums = thread->sums;
        /* Thread 0 is the idle task. */
        if (!thread->tid || !(thread->has_switches || thread->has_clocks))
            continue;
        if (!thread->has_switches)
            sums.switches = thread->stated_arrivals;
        if (!thread->has_switches || (scheduler->has_switch_tracepoint && thread->stated_run))
            sums.run = thread->stated_run;
        sums.missed -= thread->from_clocks < sums.missed ? thread->from_clocks : sums.missed;
        sums.delay_p99 = find_p99(thread);
        sums.lost =
            recording->lost_records > recording_lost(recording) ? recording->lost_records : recording_lost(recording);
        sums.thread = profile_add_thread(scheduler->sink->profile, thread->pid, thread->tid, span_of(thread->name));
        if (sums.run || sums.switches || sums.delays)
            sink_add_schedule(scheduler->sink, sums);
    }
}
