/* The threads of a run's target, found by polling /proc: those of its processes, and of the children that they start
 * from now on. It adopts the orphans of a launched program, which would otherwise be out of sight, and out of reach
 * under Yama. */
#pragma once

#include "collect/engine.h"
#include "collect/threads/space.h"

struct process {
    pid_t pid;
    struct space space;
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

    /* For collect/ptrace/stopper.h. */
    bool asked_to_stop;
    int processor;
    struct task_clocks stopped_clocks;
    uint64_t spared_until;

    void *account; /* the owner's; starts zeroed */
};

struct census_options {
    size_t account_size;
    void (*deinit_account)(void *account); /* optional */
    /* Optional. The last chance to write samples of a thread that has gone. */
    void (*on_gone)(void *context, struct thread *thread);
    void *context;
};

struct census {
    ARRAY(struct thread *) threads;

    struct run *run;
    struct census_options options;
    struct map thread_of_tid, process_of_pid;
    struct map strangers; /* children from before the recording */
    struct task self;
    struct buffer text;
    int loadavg;
    uint64_t newest_pid, scan_time;
    bool started, scan_again;
};

/* In the engine's attach. */
void census_init(struct census *census, struct run *run, const struct census_options *options);
/* Accepts a zeroed struct. */
void census_deinit(struct census *census);

/* Removes the threads that have gone and adds new ones. Cheap while the machine starts no threads. */
void census_scan(struct census *census);
/* Adds the children that this thread has started since the scan. */
void census_scan_children(struct census *census, struct thread *thread);
struct thread *census_find(const struct census *census, pid_t tid);

static inline struct perf_origin thread_origin(const struct thread *thread, uint64_t time)
{
    return (struct perf_origin){(uint32_t)thread->task.pid, (uint32_t)thread->task.tid, time};
}
