/* The threads of a run's target, found by polling /proc: those of its processes, and of the children that they start
 * from now on. It adopts the orphans of a launched program, which would otherwise be out of sight, and out of reach
 * under Yama. */
#pragma once

#include "collect/engines/engine.h"
#include "collect/engines/threads/address_space.h"

struct process {
    pid_t pid;
    struct address_space space;
    size_t thread_count;
    /* When it last started a child that ends without a signal, as LeakSanitizer does to trace its own program. */
    uint64_t inspection_time;
    bool before_exec; /* the launched program, while it is still a copy of collect */
    bool denied;      /* the user has been told that it cannot be sampled */
};

struct thread {
    struct task task;
    struct process *process;
    bool existed; /* before the recording began */
    bool gone;    /* whoever finds that out sets it, and the next scan removes the thread */

    /* What the stream knows. */
    char name[TASK_NAME_SIZE];
    uint64_t named_generation, faults;

    /* For collect/engines/ptrace/stop_sampler.h. */
    bool asked_to_stop;
    int processor;
    struct task_clocks stopped_clocks;
    uint64_t spared_until;

    void *account; /* the owner's; starts zeroed */
};

struct thread_list_options {
    size_t account_size;
    void (*deinit_account)(void *account); /* optional */
    /* Optional. The last chance to write samples of a thread that has gone. */
    void (*on_gone)(void *context, struct thread *thread);
    void *context;
};

struct thread_list {
    ARRAY(struct thread *) threads;

    struct run *run;
    struct thread_list_options options;
    struct map thread_of_tid, process_of_pid;
    struct map earlier_children; /* children from before the recording */
    struct task self;
    struct buffer text;
    int loadavg;
    uint64_t newest_pid, scan_time;
    bool started, scan_again;
};

/* In the engine's attach. */
void thread_list_init(struct thread_list *list, struct run *run, const struct thread_list_options *options);
/* Accepts a zeroed struct. */
void thread_list_deinit(struct thread_list *list);

/* Removes the threads that have gone and adds new ones. Cheap while the machine starts no threads. */
void thread_list_scan(struct thread_list *list);
/* Adds the children that this thread has started since the scan. */
void thread_list_scan_children(struct thread_list *list, struct thread *thread);
struct thread *thread_list_find(const struct thread_list *list, pid_t tid);

static inline struct perf_origin thread_origin(const struct thread *thread, uint64_t time)
{
    return (struct perf_origin){(uint32_t)thread->task.pid, (uint32_t)thread->task.tid, time};
}
