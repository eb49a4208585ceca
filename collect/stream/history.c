#include "collect/stream/history.h"

#include <stdlib.h>

#include "collect/stream/records.h"
#include "formats/core/map.h"

struct thread {
    uint32_t tid;
    char name[16];
};

struct process {
    ARRAY(struct thread) threads;
    struct buffer mappings; /* MMAP2 records, oldest first */
};

struct pending {
    uint64_t time, arrival;
    struct perf_event_header *record;
};

struct history {
    struct map processes; /* pid -> struct process * */
    /* Records arrive up to a round late, so each waits here until none that is older can come. */
    ARRAY(struct pending) pending;
    uint64_t arrivals, previous_round_time;
    struct buffer labels, snapshot;
};

struct history *history_create(void)
{
    return memory_alloc(1, sizeof(struct history));
}

static struct process *find_process(const struct history *history, uint32_t pid)
{
    return (struct process *)(uintptr_t)map_get(&history->processes, pid);
}

static struct process *add_process(struct history *history, uint32_t pid)
{
    uint64_t *slot = map_slot(&history->processes, pid);
    if (!*slot)
        *slot = (uintptr_t)memory_alloc(1, sizeof(struct process));
    return (struct process *)(uintptr_t)*slot;
}

static void destroy_process(struct process *process)
{
    free(process->threads.items);
    buffer_deinit(&process->mappings);
    free(process);
}

static void remove_process(struct history *history, uint32_t pid)
{
    struct process *process = find_process(history, pid);
    if (process) {
        destroy_process(process);
        map_remove(&history->processes, pid);
    }
}

void history_destroy(struct history *history)
{
    if (!history)
        return;
    struct map_entry entry;
    for (size_t position = 0; map_next(&history->processes, &position, &entry);)
        destroy_process((struct process *)(uintptr_t)entry.value);
    map_deinit(&history->processes);
    for (size_t i = 0; i < history->pending.count; i++)
        free(history->pending.items[i].record);
    free(history->pending.items);
    buffer_deinit(&history->labels);
    buffer_deinit(&history->snapshot);
    free(history);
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

static void apply_comm(struct history *history, const struct comm_record *comm)
{
    if (comm->header.misc & PERF_RECORD_MISC_COMM_EXEC)
        remove_process(history, comm->pid);
    struct thread thread = {.tid = comm->tid};
    memcpy(thread.name, comm->name, strnlen(comm->name, sizeof thread.name - 1));
    set_thread(add_process(history, comm->pid), thread);
}

static void apply_fork(struct history *history, const struct task_record *task)
{
    const struct process *parent = find_process(history, task->parent_pid);
    const struct thread *creator = find_thread(parent, task->parent_tid);
    struct thread thread = creator ? *creator : (struct thread){0};
    thread.tid = task->tid;
    if (task->pid != task->parent_pid) {
        remove_process(history, task->pid);
        if (parent)
            buffer_add(&add_process(history, task->pid)->mappings, buffer_span(&parent->mappings));
    }
    set_thread(add_process(history, task->pid), thread);
}

static void apply_exit(struct history *history, const struct task_record *task)
{
    struct process *process = find_process(history, task->pid);
    struct thread *thread = find_thread(process, task->tid);
    if (thread)
        *thread = process->threads.items[--process->threads.count];
    if (process && process->threads.count == 0)
        remove_process(history, task->pid);
}

/* Nothing reports an munmap, so a mapping is forgotten when another covers it. */
static void apply_mapping(struct history *history, const struct mmap2_record *added)
{
    struct buffer *mappings = &add_process(history, added->pid)->mappings;
    struct span rest = buffer_span(mappings);
    mappings->size = 0;
    for (const struct perf_event_header *record; (record = records_next(&rest));) {
        const struct mmap2_record *old = (const void *)record;
        size_t size = record->size;
        if (old->start < added->start || old->start + old->size > added->start + added->size) {
            memmove(mappings->data + mappings->size, record, size);
            mappings->size += size;
        }
    }
    buffer_append(mappings, added, added->header.size);
}

static void apply(struct history *history, const struct perf_event_header *record)
{
    if (record->type == PERF_RECORD_COMM)
        apply_comm(history, (const void *)record);
    else if (record->type == PERF_RECORD_FORK)
        apply_fork(history, (const void *)record);
    else if (record->type == PERF_RECORD_EXIT)
        apply_exit(history, (const void *)record);
    else
        apply_mapping(history, (const void *)record);
}

static int compare_pending(const void *a, const void *b)
{
    const struct pending *first = a, *second = b;
    return first->time != second->time ? COMPARE(first->time, second->time) : COMPARE(first->arrival, second->arrival);
}

static void apply_until(struct history *history, uint64_t time)
{
    memory_sort(history->pending.items, history->pending.count, sizeof(struct pending), compare_pending);
    size_t kept = 0;
    for (size_t i = 0; i < history->pending.count; i++) {
        struct pending pending = history->pending.items[i];
        if (pending.time <= time) {
            apply(history, pending.record);
            free(pending.record);
        } else {
            history->pending.items[kept++] = pending;
        }
    }
    history->pending.count = kept;
}

static void add_fact(struct history *history, const struct fact_header *fact)
{
    if (fact->kind == FACT_LABEL) {
        buffer_append(&history->labels, fact, fact->header.size);
    } else if (fact->kind == FACT_SNAPSHOT) {
        history->snapshot.size = 0;
        buffer_append(&history->snapshot, fact, fact->header.size);
    }
}

void history_add_round(struct history *history, struct span records, uint64_t time)
{
    for (const struct perf_event_header *record; (record = records_next(&records));) {
        uint32_t type = record->type;
        if (type == RECORD_HEADER_FEATURE)
            add_fact(history, (const void *)record);
        if (type == PERF_RECORD_COMM || type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT ||
            type == PERF_RECORD_MMAP2)
            ARRAY_PUSH(&history->pending, (struct pending){records_trailer(record)->time, history->arrivals++,
                                                           (void *)memory_copy(record, record->size)});
    }
    apply_until(history, history->previous_round_time);
    history->previous_round_time = time;
}

static void write_process(const struct process *process, uint32_t pid, struct buffer *out)
{
    for (size_t i = 0; i < process->threads.count; i++) {
        const struct thread *thread = &process->threads.items[i];
        if (thread->name[0])
            perf_write_comm(out, (struct perf_origin){pid, thread->tid, 0}, span_of(thread->name), false);
    }
    struct span rest = buffer_span(&process->mappings);
    for (const struct perf_event_header *record; (record = records_next(&rest));) {
        /* The record may be a parent's. */
        size_t start = out->size;
        buffer_append(out, record, record->size - sizeof(struct perf_trailer));
        buffer_append(out, &(struct perf_trailer){.pid = pid, .tid = pid}, sizeof(struct perf_trailer));
        struct mmap2_record *copy = (void *)(out->data + start);
        copy->pid = copy->tid = pid;
    }
}

void history_write(const struct history *history, struct buffer *out)
{
    buffer_add(out, buffer_span(&history->labels));
    buffer_add(out, buffer_span(&history->snapshot));
    struct map_entry entry;
    for (size_t position = 0; map_next(&history->processes, &position, &entry);)
        write_process((const struct process *)(uintptr_t)entry.value, (uint32_t)entry.key, out);
    for (size_t i = 0; i < history->pending.count; i++)
        buffer_append(out, history->pending.items[i].record, history->pending.items[i].record->size);
}
