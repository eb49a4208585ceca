#include "collect/runtimes/jit/follower.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "collect/system/clock.h"

#define FACT_PIECE_SIZE 60000
/* A process's other threads may still be sampled after its first has ended. */
#define EXIT_NS NS_PER_SECOND

struct timed_record {
    uint64_t time;
    const struct perf_event_header *record;
};

bool follower_may_set_variables(const struct runtime_run *run)
{
    /* The stacks of allocations end where generated code begins. */
    return run->target->scope == SCOPE_PROGRAM && strcmp(run->engine, "heap") != 0 && strcmp(run->engine, "leaks") != 0;
}

void followed_describe(struct followed *process, struct jit_draft *draft)
{
    draft->head.pid = (uint32_t)process->pid;
    draft->head.time = draft->head.time ?: process->time;
    jit_draft_write(draft, &process->follower->descriptions);
}

void followed_note(struct followed *process, const char *what, const char *reason)
{
    uint32_t known = interner_count(&process->follower->notes);
    if (interner_add(&process->follower->notes, span_of(reason)) >= known)
        diagnostics_note(process->run->diagnostics, "%s: %s", what, reason);
}

static bool shows_runtime(const struct follower *follower, const struct perf_event_header *record)
{
    const struct mmap2_record *mapping = (const void *)record;
    return record->type == PERF_RECORD_MMAP2 && mapping->protection & PROT_EXEC &&
           follower->kind->shows_runtime(span_of(mapping->path));
}

static bool visit(struct followed *process)
{
    if (!process->is_let_go && process->round != process->follower->round) {
        process->round = process->follower->round;
        remote_init(&process->remote, process->pid);
        process->is_let_go = !process->follower->kind->visit(process);
    }
    return !process->is_let_go;
}

static void release(struct followed *process)
{
    process->follower->kind->finish(process);
    free(process->state);
    free(process->path);
    free(process);
}

static void begin(struct follower *follower, const struct runtime_run *run, const struct mmap2_record *mapping)
{
    struct followed *process = memory_alloc(1, sizeof *process);
    process->pid = (pid_t)mapping->pid;
    process->path = memory_format("%s", mapping->path);
    process->since = records_origin(&mapping->header).time;
    process->follower = follower;
    process->run = run;
    process->state = memory_alloc(1, follower->kind->state_size);
    *map_slot(&follower->processes, mapping->pid) = (uintptr_t)process;
}

static void end(struct followed *process, uint64_t time)
{
    if (visit(process))
        followed_describe(process, &(struct jit_draft){.head = {.shape = JIT_ENDED, .time = time}});
    map_remove(&process->follower->processes, (uint64_t)process->pid);
    release(process);
}

static void take(struct follower *follower, const struct runtime_run *run, struct timed_record timed)
{
    const struct perf_event_header *record = timed.record;
    const struct task_record *task = (const void *)record;
    uint32_t pid = record->type == PERF_RECORD_SAMPLE ? ((const struct sample_head *)record)->pid : task->pid;
    struct followed *process = (struct followed *)map_get(&follower->processes, pid);
    if (!process) {
        if (record->type == PERF_RECORD_MMAP2)
            begin(follower, run, (const void *)record);
    } else if (record->type == PERF_RECORD_SAMPLE) {
        process->time = timed.time;
        if (visit(process))
            follower->kind->take_sample(process, (const uint64_t *)record, record->size / sizeof(uint64_t));
    } else if (record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC) {
        end(process, timed.time);
    } else if (record->type == PERF_RECORD_EXIT && task->tid == pid) {
        end(process, timed.time + EXIT_NS);
    }
}

static int compare_times(const void *left, const void *right)
{
    const struct timed_record *a = left, *b = right;
    return COMPARE(a->time, b->time) ?: COMPARE(a->record, b->record);
}

static void take_round(struct follower *follower, const struct runtime_run *run, struct span round)
{
    ARRAY(struct timed_record) records = {0};
    for (const struct perf_event_header *record; (record = records_next(&round));) {
        if (record->type == PERF_RECORD_SAMPLE && follower->kind->take_sample)
            ARRAY_PUSH(&records, (struct timed_record){((const struct sample_head *)record)->time, record});
        else if (record->type == PERF_RECORD_COMM || record->type == PERF_RECORD_EXIT ||
                 shows_runtime(follower, record))
            ARRAY_PUSH(&records, (struct timed_record){records_origin(record).time, record});
    }
    memory_sort(records.items, records.count, sizeof *records.items, compare_times);
    for (size_t i = 0; i < records.count; i++)
        take(follower, run, records.items[i]);
    free(records.items);
}

static bool round_shows_runtime(const struct follower *follower, struct span round)
{
    for (const struct perf_event_header *record; (record = records_next(&round));)
        if (shows_runtime(follower, record))
            return true;
    return false;
}

void follower_drain(void *state, const struct runtime_run *run)
{
    struct follower *follower = state;
    struct buffer *round = stream_buffer(run->stream);
    if (follower->processes.count == 0 && !round_shows_runtime(follower, buffer_span(round)))
        return;
    follower->round++;
    take_round(follower, run, buffer_span(round));
    struct map_entry entry;
    for (size_t position = 0; map_next(&follower->processes, &position, &entry);)
        visit((struct followed *)entry.value);
    for (struct span rest = buffer_span(&follower->descriptions); rest.size; rest = span_after(rest, FACT_PIECE_SIZE)) {
        size_t fact = perf_fact_begin(round, FACT_JIT_CODE, 0);
        buffer_add(round, span_head(rest, FACT_PIECE_SIZE));
        perf_fact_end(round, fact);
    }
    follower->descriptions.size = 0;
}

bool follower_has_processes(const void *state)
{
    return ((const struct follower *)state)->processes.count > 0;
}

void follower_destroy(void *state)
{
    struct follower *follower = state;
    struct map_entry entry;
    for (size_t position = 0; map_next(&follower->processes, &position, &entry);)
        release((struct followed *)entry.value);
    map_deinit(&follower->processes);
    buffer_deinit(&follower->descriptions);
    interner_deinit(&follower->notes);
}
