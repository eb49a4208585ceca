#include "collect/stream/live_state.h"

#include <stdlib.h>

#include "collect/stream/mapping_list.h"
#include "formats/core/map.h"

struct thread {
    uint32_t tid;
    char name[16];
};

struct process {
    ARRAY(struct thread) threads;
    struct mapping_list mappings;
};

struct pending {
    uint64_t time, arrival;
    struct perf_event_header *record;
};

struct live_state {
    struct map processes; /* pid -> struct process * */
    /* Records arrive up to a round late, so each waits here until none that is older can come. */
    ARRAY(struct pending) pending;
    uint64_t arrivals, previous_round_time;
    struct buffer definitions, snapshot;
};

struct live_state *live_state_create(void)
{
    return memory_alloc(1, sizeof(struct live_state));
}

static struct process *find_process(const struct live_state *live, uint32_t pid)
{
    return (struct process *)(uintptr_t)map_get(&live->processes, pid);
}

static struct process *add_process(struct live_state *live, uint32_t pid)
{
    uint64_t *slot = map_slot(&live->processes, pid);
    if (!*slot)
        *slot = (uintptr_t)memory_alloc(1, sizeof(struct process));
    return (struct process *)(uintptr_t)*slot;
}

static void destroy_process(struct process *process)
{
    free(process->threads.items);
    mapping_list_deinit(&process->mappings);
    free(process);
}

static void remove_process(struct live_state *live, uint32_t pid)
{
    struct process *process = find_process(live, pid);
    if (process) {
        destroy_process(process);
        map_remove(&live->processes, pid);
    }
}

void live_state_destroy(struct live_state *live)
{
    if (!live)
        return;
    struct map_entry entry;
    for (size_t position = 0; map_next(&live->processes, &position, &entry);)
        destroy_process((struct process *)(uintptr_t)entry.value);
    map_deinit(&live->processes);
    for (size_t i = 0; i < live->pending.count; i++)
        free(live->pending.items[i].record);
    free(live->pending.items);
    buffer_deinit(&live->definitions);
    buffer_deinit(&live->snapshot);
    free(live);
}

static struct thread *find_thread(const struct process *process, uint32_t tid)
{
    for (size_t i = 0; process && i < process->threads.count; i++)
        if (process->threads.items[i].tid == tid)
            return &process->threads.items[i];
    return NULL;
}

static void set_thread(struct process *process, struct thread thread)
{
    struct thread *known = find_thread(process, thread.tid);
    if (known)
        *known = thread;
    else
        ARRAY_PUSH(&process->threads, thread);
}

static void apply_comm(struct live_state *live, const struct comm_record *comm)
{
    if (comm->header.misc & PERF_RECORD_MISC_COMM_EXEC)
        remove_process(live, comm->pid);
    struct thread thread = {.tid = comm->tid};
    memcpy(thread.name, comm->name, strnlen(comm->name, sizeof thread.name - 1));
    set_thread(add_process(live, comm->pid), thread);
}

static void apply_fork(struct live_state *live, const struct task_record *task)
{
    const struct process *parent = find_process(live, task->parent_pid);
    const struct thread *creator = find_thread(parent, task->parent_tid);
    struct thread thread = creator ? *creator : (struct thread){0};
    thread.tid = task->tid;
    if (task->pid != task->parent_pid) {
        remove_process(live, task->pid);
        if (parent)
            mapping_list_copy(&add_process(live, task->pid)->mappings, &parent->mappings);
    }
    set_thread(add_process(live, task->pid), thread);
}

static void apply_exit(struct live_state *live, const struct task_record *task)
{
    struct process *process = find_process(live, task->pid);
    struct thread *thread = find_thread(process, task->tid);
    if (thread)
        *thread = process->threads.items[--process->threads.count];
    if (process && process->threads.count == 0)
        remove_process(live, task->pid);
}

static void apply_mapping(struct live_state *live, const struct mmap2_record *added)
{
    mapping_list_add(&add_process(live, added->pid)->mappings, added);
}

static void apply(struct live_state *live, const struct perf_event_header *record)
{
    if (record->type == PERF_RECORD_COMM)
        apply_comm(live, (const void *)record);
    else if (record->type == PERF_RECORD_FORK)
        apply_fork(live, (const void *)record);
    else if (record->type == PERF_RECORD_EXIT)
        apply_exit(live, (const void *)record);
    else
        apply_mapping(live, (const void *)record);
}

static int compare_pending(const void *a, const void *b)
{
    const struct pending *first = a, *second = b;
    return first->time != second->time ? COMPARE(first->time, second->time) : COMPARE(first->arrival, second->arrival);
}

static void apply_until(struct live_state *live, uint64_t time)
{
    memory_sort(live->pending.items, live->pending.count, sizeof(struct pending), compare_pending);
    size_t kept = 0;
    for (size_t i = 0; i < live->pending.count; i++) {
        struct pending pending = live->pending.items[i];
        if (pending.time <= time) {
            apply(live, pending.record);
            free(pending.record);
        } else {
            live->pending.items[kept++] = pending;
        }
    }
    live->pending.count = kept;
}

static void add_fact(struct live_state *live, const struct fact_header *fact)
{
    if (fact->kind == FACT_LABEL || (fact_is_of_runtime(fact->kind) && fact->time == 0)) {
        buffer_append(&live->definitions, fact, fact->header.size);
    } else if (fact->kind == FACT_SNAPSHOT) {
        live->snapshot.size = 0;
        buffer_append(&live->snapshot, fact, fact->header.size);
    }
}

void live_state_add_round(struct live_state *live, struct span records, uint64_t time)
{
    for (const struct perf_event_header *record; (record = records_next(&records));) {
        uint32_t type = record->type;
        if (type == RECORD_FACT)
            add_fact(live, (const void *)record);
        if (type == PERF_RECORD_COMM || type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT ||
            type == PERF_RECORD_MMAP2)
            ARRAY_PUSH(&live->pending, (struct pending){records_trailer(record)->time, live->arrivals++,
                                                        (void *)memory_copy(record, record->size)});
    }
    apply_until(live, live->previous_round_time);
    live->previous_round_time = time;
}

static void write_process(struct process *process, uint32_t pid, struct buffer *out)
{
    for (size_t i = 0; i < process->threads.count; i++) {
        const struct thread *thread = &process->threads.items[i];
        if (thread->name[0])
            perf_write_comm(out, (struct perf_origin){pid, thread->tid, 0}, span_of(thread->name), false);
    }
    mapping_list_prune(&process->mappings);
    struct span rest = buffer_span(&process->mappings.records);
    for (const struct perf_event_header *record; (record = records_next(&rest));) {
        /* The record may be a parent's. */
        size_t start = out->size;
        buffer_append(out, record, record->size - sizeof(struct perf_trailer));
        buffer_append(out, &(struct perf_trailer){.pid = pid, .tid = pid}, sizeof(struct perf_trailer));
        struct mmap2_record *copy = (void *)(out->data + start);
        copy->pid = copy->tid = pid;
    }
}

void live_state_write(const struct live_state *live, struct buffer *out)
{
    buffer_add(out, buffer_span(&live->definitions));
    buffer_add(out, buffer_span(&live->snapshot));
    struct map_entry entry;
    for (size_t position = 0; map_next(&live->processes, &position, &entry);)
        write_process((struct process *)(uintptr_t)entry.value, (uint32_t)entry.key, out);
    for (size_t i = 0; i < live->pending.count; i++)
        buffer_append(out, live->pending.items[i].record, live->pending.items[i].record->size);
}
