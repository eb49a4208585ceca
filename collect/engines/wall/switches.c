#include "collect/engines/wall/switches.h"

#include <errno.h>
#include <stdlib.h>

#include "collect/engines/perf/sampler.h"
#include "collect/engines/threads/permission.h"
#include "collect/engines/wall/blocked.h"
#include "collect/engines/wall/reason.h"
#include "collect/engines/wall/schedule_log.h"
#include "collect/stream/records.h"
#include "collect/system/procfs.h"
#include "formats/model/facts.h"

/* A wait that goes on is written in parts, so that a live view and each rotated file get their share. With wakers it is
 * not, since its stack is known only at its end. */
#define PART_NS (250 * NS_PER_MS)
#define LABEL_OUTSIDE "[interrupt or other process]"

/* The sampler's, in the order of adding. */
enum {
    EVENT_SWITCH,
    EVENT_WAKING,
    EVENT_WAKER,
};

struct open_wait {
    struct perf_origin origin; /* its time is that up to which the wait has been written */
    struct stack stack;
    const char *reason;
    bool counted;
};

enum change_kind {
    CHANGE_BLOCKED,
    CHANGE_WOKEN,
    CHANGE_RESUMED,
    CHANGE_LOST, /* no open wait can be trusted to go on */
};

struct change {
    enum change_kind kind;
    uint32_t tid;
    uint64_t time;
    struct open_wait *wait; /* for CHANGE_BLOCKED; for CHANGE_WOKEN, the waker's origin and stack */
};

struct switches {
    struct run *run;
    struct perf_sampler *sampler;
    struct stack_event event, waker_event;
    struct schedule_log log;
    struct kernel_reasons reasons;
    struct thread_list thread_list;
    ARRAY(struct change) changes; /* each processor reports its own, so they must be sorted */
    struct map wait_of_tid;
    struct map woken_tids;   /* by a thread of the target, since they last got a processor */
    struct map resumed_tids; /* since their clocks were read */
    struct map own_pids;     /* those that have been seen to switch */
    bool finds_wakers, paused, has_lost_records;
    uint64_t part_time;
};

static void destroy_wait(struct open_wait *wait)
{
    if (wait)
        stack_deinit(&wait->stack);
    free(wait);
}

static void add_change(struct switches *switches, enum change_kind kind, uint32_t tid, struct open_wait wait)
{
    struct open_wait *kept = memory_alloc(1, sizeof *kept);
    *kept = wait;
    ARRAY_PUSH(&switches->changes, (struct change){kind, tid, wait.origin.time, kept});
}

static void add_wait(struct switches *switches, struct open_wait wait)
{
    add_change(switches, CHANGE_BLOCKED, wait.origin.tid, wait);
}

static void take_waking(struct switches *switches, const struct perf_sample_fields *sample)
{
    if (perf_sampler_event_of(switches->sampler, sample->id) == EVENT_WAKING) {
        schedule_log_write_waking(&switches->log, sample);
        return;
    }
    struct open_wait waker = {.origin = sample->origin};
    stack_copy_sample(&waker.stack, sample, true);
    add_change(switches, CHANGE_WOKEN, schedule_log_woken(&switches->log, sample), waker);
}

/* The kernel says why a thread leaves in the record after its sample. */
static void drop_preemption(struct switches *switches, uint32_t tid)
{
    struct change *last = switches->changes.count ? &switches->changes.items[switches->changes.count - 1] : NULL;
    if (last && last->kind == CHANGE_BLOCKED && last->tid == tid) {
        destroy_wait(last->wait);
        switches->changes.count--;
    }
}

static bool on_record(void *context, const struct perf_event_header *record, const struct perf_sample_fields *sample)
{
    struct switches *switches = context;
    if (sample && sample->raw.size) {
        take_waking(switches, sample);
        return false;
    }
    if (sample) {
        struct open_wait wait = {
            .origin = sample->origin,
            .reason = kernel_reasons_find(&switches->reasons, sample->callchain, sample->callchain_count)};
        stack_copy_sample(&wait.stack, sample, switches->finds_wakers);
        add_wait(switches, wait);
        return false;
    }
    if (record->type == PERF_RECORD_LOST)
        ARRAY_PUSH(&switches->changes, (struct change){CHANGE_LOST, 0, records_origin(record).time, NULL});
    if (record->type != PERF_RECORD_SWITCH)
        return true;
    struct perf_origin origin = records_origin(record);
    *map_slot(&switches->own_pids, origin.pid) = 1;
    if (!(record->misc & PERF_RECORD_MISC_SWITCH_OUT))
        ARRAY_PUSH(&switches->changes, (struct change){CHANGE_RESUMED, origin.tid, origin.time, NULL});
    else if (record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT)
        drop_preemption(switches, origin.tid);
    return true;
}

/* Threads that are blocked already will not pass through a switch until they wake. */
static void add_current_waits(struct switches *switches)
{
    switches->has_lost_records = false;
    thread_list_scan(&switches->thread_list);
    for (size_t i = 0; i < switches->thread_list.threads.count; i++) {
        struct thread *thread = switches->thread_list.threads.items[i];
        struct wait wait = {0};
        struct perf_origin origin = thread_origin(thread, loop_now());
        enum sighting sighting = thread->process->before_exec
                                     ? SEEN_RUNNING
                                     : blocked_look(&switches->thread_list, thread, &switches->event, NO_CALL, &wait);
        task_read_clocks(&thread->task, thread->account);
        if (sighting == SEEN_NOTHING)
            permission_note_failure(&switches->thread_list, thread, errno);
        if (sighting == SEEN_BLOCKED)
            add_wait(switches, (struct open_wait){.origin = origin, .stack = wait.stack, .reason = wait.reason});
        else
            stack_deinit(&wait.stack);
    }
}

static void write_until(struct switches *switches, struct open_wait *wait, uint64_t time)
{
    if (time <= wait->origin.time)
        return;
    struct sample_weight charge = {time - wait->origin.time, !wait->counted, wait->reason};
    wait->origin.time = time;
    wait->counted = true;
    stack_event_write(&switches->event, &wait->stack, wait->origin, charge);
}

static void write_all_until(struct switches *switches, uint64_t time)
{
    struct map_entry entry;
    for (size_t position = 0; map_next(&switches->wait_of_tid, &position, &entry);)
        write_until(switches, (struct open_wait *)entry.value, time);
}

static void forget_waits(struct switches *switches)
{
    struct map_entry entry;
    for (size_t position = 0; map_next(&switches->wait_of_tid, &position, &entry);)
        destroy_wait((struct open_wait *)entry.value);
    map_deinit(&switches->wait_of_tid);
}

/* A thread may be woken on its way to sleep, when it has no wait yet. */
static void apply_waking(struct switches *switches, uint32_t tid, const struct open_wait *waker)
{
    if (!map_get(&switches->own_pids, waker->origin.pid))
        return;
    *map_slot(&switches->woken_tids, tid) = 1;
    if (map_get(&switches->wait_of_tid, tid))
        stack_event_write(&switches->waker_event, &waker->stack, waker->origin, (struct sample_weight){.samples = tid});
}

static void end_wait(struct switches *switches, struct open_wait *wait, const struct change *change)
{
    if (wait && switches->finds_wakers && !map_get(&switches->woken_tids, change->tid))
        stack_event_write(&switches->waker_event, NULL, (struct perf_origin){.time = change->time},
                          (struct sample_weight){.samples = change->tid, .label = LABEL_OUTSIDE});
    if (wait)
        write_until(switches, wait, change->time);
    map_remove(&switches->woken_tids, change->tid);
    *map_slot(&switches->resumed_tids, change->tid) = 1;
}

/* A wait whose end was lost is dropped, since its thread may have run for any part of the time. */
static void apply(struct switches *switches, const struct change *change)
{
    if (change->kind == CHANGE_LOST) {
        switches->has_lost_records = true;
        return;
    }
    struct open_wait *wait = (struct open_wait *)map_get(&switches->wait_of_tid, change->tid);
    if (change->kind == CHANGE_WOKEN) {
        apply_waking(switches, change->tid, change->wait);
        destroy_wait(change->wait);
        return;
    }
    if (change->kind == CHANGE_RESUMED)
        end_wait(switches, wait, change);
    destroy_wait(wait);
    if (change->wait)
        *map_slot(&switches->wait_of_tid, change->tid) = (uintptr_t)change->wait;
    else
        map_remove(&switches->wait_of_tid, change->tid);
}

static int compare_changes(const void *a, const void *b)
{
    const struct change *first = a, *second = b;
    return first->time != second->time ? COMPARE(first->time, second->time) : COMPARE(first->kind, second->kind);
}

/* Returns the time up to which all is known. What came while the rings were being read waits for the next turn: a ring
 * that was read earlier may hold its cause. */
static uint64_t catch_up(struct switches *switches)
{
    uint64_t horizon = loop_now();
    perf_sampler_drain(switches->sampler);
    struct change *changes = switches->changes.items;
    memory_sort(changes, switches->changes.count, sizeof *changes, compare_changes);
    size_t kept = 0;
    for (size_t i = 0; i < switches->changes.count; i++) {
        if (changes[i].time <= horizon)
            apply(switches, &changes[i]);
        else
            changes[kept++] = changes[i];
    }
    switches->changes.count = kept;
    return horizon;
}

static void forget_changes(struct switches *switches)
{
    for (size_t i = 0; i < switches->changes.count; i++)
        destroy_wait(switches->changes.items[i].wait);
    switches->changes.count = 0;
}

/* A thread's account is the clocks that the log was last told. */
static void log_clocks(struct switches *switches)
{
    if (switches->resumed_tids.count)
        thread_list_scan(&switches->thread_list);
    struct map_entry entry;
    for (size_t position = 0; map_next(&switches->resumed_tids, &position, &entry);) {
        struct thread *thread = thread_list_find(&switches->thread_list, (pid_t)entry.key);
        struct task_clocks clocks;
        if (thread && task_read_clocks(&thread->task, &clocks))
            schedule_log_write_clocks(&switches->log, thread, thread->account, &clocks);
    }
    map_deinit(&switches->resumed_tids);
}

void switches_drain(struct switches *switches)
{
    uint64_t horizon = catch_up(switches);
    if (switches->paused) {
        forget_changes(switches);
        forget_waits(switches);
    } else {
        log_clocks(switches);
    }
    if (horizon - switches->part_time < PART_NS)
        return;
    switches->part_time = horizon;
    if (!switches->finds_wakers || switches->has_lost_records)
        write_all_until(switches, horizon);
    if (switches->has_lost_records && !switches->paused) {
        forget_waits(switches);
        add_current_waits(switches);
    } else {
        thread_list_scan(&switches->thread_list);
    }
}

void switches_set_paused(struct switches *switches, bool paused)
{
    uint64_t horizon = catch_up(switches);
    if (!switches->paused)
        write_all_until(switches, horizon);
    forget_changes(switches);
    forget_waits(switches);
    perf_sampler_set_paused(switches->sampler, paused);
    schedule_log_write_break(&switches->log);
    switches->paused = paused;
    if (!paused)
        add_current_waits(switches);
}

void switches_read_totals(struct switches *switches, struct run_totals *totals)
{
    perf_sampler_read_totals(switches->sampler, totals);
}

void switches_stop(struct switches *switches)
{
    if (!switches->paused)
        switches_set_paused(switches, true);
    struct run_totals totals = {0};
    switches_read_totals(switches, &totals);
    if (totals.lost)
        diagnostics_warn(switches->run->diagnostics,
                         "%llu switches came too fast to be recorded, so their waits are missing; add -F 99 to sample "
                         "the waiting instead",
                         (unsigned long long)totals.lost);
}

static bool load_reasons(struct switches *switches, struct error *error)
{
    CLEANUP(buffer_deinit) struct buffer symbols = {0};
    if (procfs_read(&symbols, "/proc/kallsyms") && kernel_reasons_parse(&switches->reasons, buffer_span(&symbols)))
        return true;
    return error_set(error, "the kernel's addresses are hidden (run as root, or sudo sysctl "
                            "kernel.perf_event_paranoid=1 kernel.kptr_restrict=0)");
}

static enum start_result start_sampler(struct switches *switches, const char *event_name, struct error *error)
{
    struct perf_event_attr attr;
    perf_attr_init(&attr, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES);
    attr.sample_period = 1;
    attr.context_switch = 1;
    switches->sampler = perf_sampler_create(switches->run);
    struct event_description description = {.name = event_name, .unit = UNIT_NANOSECONDS};
    perf_sampler_add(switches->sampler, &attr, &description, true);
    if (switches->log.has_wakings)
        perf_sampler_add_notices(switches->sampler, &switches->log.waking);
    if (switches->finds_wakers) {
        perf_sampler_add(switches->sampler, &switches->log.waking, &description, true);
        perf_sampler_restrict(switches->sampler, WAKING_BY_THREAD_FILTER);
    }
    perf_sampler_set_filter(switches->sampler, on_record, switches);
    return perf_sampler_start(switches->sampler, error);
}

static enum start_result start_perf(struct switches *switches, const char *event_name, struct error *error)
{
    enum start_result result =
        schedule_log_find_wakings(&switches->log, error) ? start_sampler(switches, event_name, error) : START_REFUSED;
    if (result == START_DONE || switches->finds_wakers)
        return result;
    perf_sampler_destroy(switches->sampler);
    switches->log.has_wakings = false;
    return start_sampler(switches, event_name, error);
}

enum start_result switches_create(struct run *run, const char *event_name, bool finds_wakers, struct switches **created,
                                  struct error *error)
{
    struct switches *switches = memory_alloc(1, sizeof *switches);
    *switches = (struct switches){.run = run,
                                  .log.out = stream_buffer(run->stream),
                                  .finds_wakers = finds_wakers,
                                  .paused = run->paused,
                                  .part_time = loop_now()};
    enum start_result result = START_REFUSED;
    if (permission_check(run->target, false, error) && load_reasons(switches, error))
        result = start_perf(switches, event_name, error);
    if (result != START_DONE) {
        switches_destroy(switches);
        return result;
    }
    stack_event_init(&switches->event, run, event_name, 0);
    if (finds_wakers)
        stack_event_init_wakers(&switches->waker_event, run, WOKEN_BY_NAME);
    thread_list_init(&switches->thread_list, run,
                     &(struct thread_list_options){.account_size = sizeof(struct task_clocks)});
    if (!run->paused)
        add_current_waits(switches);
    *created = switches;
    return START_DONE;
}

void switches_destroy(struct switches *switches)
{
    if (!switches)
        return;
    perf_sampler_destroy(switches->sampler);
    forget_changes(switches);
    forget_waits(switches);
    free(switches->changes.items);
    thread_list_deinit(&switches->thread_list);
    kernel_reasons_deinit(&switches->reasons);
    map_deinit(&switches->woken_tids);
    map_deinit(&switches->resumed_tids);
    map_deinit(&switches->own_pids);
    free(switches);
}
