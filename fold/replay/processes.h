/* The threads and processes of a recording, as they stand at one moment of its replay. Starts zeroed. */
#pragma once

#include "fold/unwind/unwinder.h"
#include "formats/recording/reader.h"

struct process {
    uint32_t pid;
    size_t thread_count;
    struct address_space space;
    bool is_in_exec; /* the new program has not been seen running yet */
};

struct thread {
    uint32_t tid;
    struct process *process;
    char comm[64];        /* "" where it is not known */
    struct site *root;    /* the owner's to use; cleared when the name changes */
    uint64_t counted_end; /* of its latest wait, on the timeline */
    uint64_t exit_number; /* from 1, once it has ended */
    struct stack_base base;
};

struct processes {
    struct map threads, by_pid;
    uint32_t *exited; /* a ring of thread ids */
    uint64_t exit_count, version;
};

void processes_deinit(struct processes *processes);
/* Made on first mention. Valid until the next call of the functions below. */
struct thread *processes_thread(struct processes *processes, uint32_t pid, uint32_t tid);
/* A COMM, FORK or EXIT record. */
void processes_apply(struct processes *processes, const struct record *record);
void processes_map(struct processes *processes, struct address_space *space, struct mapping mapping);
