#include "fold/replay/processes.h"

#include <stdlib.h>

/* Samples follow a thread's EXIT record, so it is forgotten only after this many later ones. */
enum {
    REMEMBERED_EXITS = 16384
};

static void leave_process(struct processes *processes, struct thread *thread)
{
    struct process *process = thread->process;
    thread->process = NULL;
    if (!process || --process->thread_count)
        return;
    if (map_get(&processes->by_pid, process->pid) == (uintptr_t)process)
        map_remove(&processes->by_pid, process->pid);
    address_space_deinit(&process->space);
    free(process);
}

void processes_deinit(struct processes *processes)
{
    struct map_entry entry;
    for (size_t position = 0; map_next(&processes->threads, &position, &entry);) {
        leave_process(processes, (struct thread *)entry.value);
        free((struct thread *)entry.value);
    }
    map_deinit(&processes->threads);
    map_deinit(&processes->by_pid);
    free(processes->exited);
}

static void join_process(struct processes *processes, struct thread *thread, uint32_t pid)
{
    leave_process(processes, thread);
    uint64_t *slot = map_slot(&processes->by_pid, pid);
    if (!*slot)
        *slot = (uintptr_t)memory_alloc(1, sizeof(struct process));
    thread->process = (struct process *)*slot;
    thread->process->pid = pid;
    thread->process->thread_count++;
    thread->root = NULL;
}

struct thread *processes_thread(struct processes *processes, uint32_t pid, uint32_t tid)
{
    struct thread *thread = (struct thread *)map_get(&processes->threads, tid);
    if (!thread) {
        thread = memory_alloc(1, sizeof *thread);
        thread->tid = tid;
        const struct thread *leader = (const struct thread *)map_get(&processes->threads, pid);
        snprintf(thread->comm, sizeof thread->comm, "%s", leader ? leader->comm : tid == 0 ? "swapper" : "");
        *map_slot(&processes->threads, tid) = (uintptr_t)thread;
    }
    /* The kernel reports a pid of -1 for a thread in its last moments. */
    if (!thread->process || (thread->process->pid != pid && pid != UINT32_MAX))
        join_process(processes, thread, pid);
    return thread;
}

static void apply_fork(struct processes *processes, const struct record *record)
{
    if (record->tid == record->parent.tid)
        return;
    const struct thread *parent = processes_thread(processes, record->parent.pid, record->parent.tid);
    struct thread *child = processes_thread(processes, record->pid, record->tid);
    child->exit_number = 0;
    child->root = NULL;
    child->base = (struct stack_base){0};
    if (parent->comm[0])
        memcpy(child->comm, parent->comm, sizeof child->comm);
    if (child->process != parent->process && record->parent.inherits_mappings && record->pid == record->tid)
        address_space_copy(&child->process->space, &parent->process->space);
}

static void apply_comm(struct processes *processes, const struct record *record)
{
    struct thread *thread = processes_thread(processes, record->pid, record->tid);
    snprintf(thread->comm, sizeof thread->comm, "%.*s", SPAN_ARGS(record->comm.name));
    thread->root = NULL;
    if (record->comm.exec) {
        thread->exit_number = 0;
        thread->base = (struct stack_base){0};
        thread->process->is_in_exec = true;
        address_space_deinit(&thread->process->space);
    }
}

static void apply_exit(struct processes *processes, const struct record *record)
{
    if (!processes->exited)
        processes->exited = memory_alloc(REMEMBERED_EXITS, sizeof *processes->exited);
    uint64_t number = ++processes->exit_count;
    uint32_t *place = &processes->exited[number % REMEMBERED_EXITS];
    struct thread *oldest = number > REMEMBERED_EXITS ? (struct thread *)map_get(&processes->threads, *place) : NULL;
    if (oldest && oldest->exit_number == number - REMEMBERED_EXITS) {
        map_remove(&processes->threads, *place);
        leave_process(processes, oldest);
        free(oldest);
    }
    *place = record->tid;
    processes_thread(processes, record->pid, record->tid)->exit_number = number;
}

void processes_apply(struct processes *processes, const struct record *record)
{
    (record->kind == KIND_FORK ? apply_fork : record->kind == KIND_COMM ? apply_comm : apply_exit)(processes, record);
}

void processes_map(struct processes *processes, struct address_space *space, struct mapping mapping)
{
    address_space_map(space, mapping, ++processes->version);
}
