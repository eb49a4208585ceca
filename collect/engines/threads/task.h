/* What /proc says of one thread, read without disturbing it. The files stay open, which is faster and keeps a reused
 * id from being taken for the thread. A thread may end at any moment, so failure is an outcome: false, with errno. */
#pragma once

#include <sys/types.h>

#include "collect/system/clock.h"
#include "formats/core/buffer.h"

#define TASK_NAME_SIZE 16
#define NO_CALL (-1)
#define SIGNAL_BIT(signal) (UINT64_C(1) << ((signal)-1))

enum task_file {
    TASK_SCHEDSTAT,
    TASK_STAT,
    TASK_STATUS,
    TASK_SYSCALL,
    TASK_CHILDREN,
    TASK_SCHED,
    TASK_FILES,
};

struct task {
    pid_t pid, tid;
    int fds[TASK_FILES];
    struct buffer *text; /* scratch space, which tasks may share */
};

/* The scheduler brings the times up to date at each switch, and at its tick while the thread runs. */
struct task_clocks {
    uint64_t run_ns;
    uint64_t queued_ns; /* ready to run, but without a processor */
    uint64_t arrivals;  /* on a processor */
};

struct task_stat {
    char name[TASK_NAME_SIZE];
    char state; /* as ps shows it */
    bool before_exec;
    int processor;
    int exit_signal; /* for the parent of a process */
    uint64_t user_ns, kernel_ns;
    uint64_t faults, mapped_bytes;
    uint64_t image; /* changes with exec */
};

struct task_status {
    char state;
    pid_t tracer;
    uint64_t sleeps, preemptions;
    uint64_t pending_signals; /* and not blocked */
    uint64_t ignored_signals; /* by choice or by default */
};

struct task_call {
    bool running; /* or ready to; the rest is then unknown */
    long number;  /* of the system call, or NO_CALL */
    uint64_t sp, pc;
    uint64_t arguments[3]; /* the first of the call */
};

void task_init(struct task *task, pid_t pid, pid_t tid, struct buffer *text);
void task_deinit(struct task *task);

bool task_read_clocks(struct task *task, struct task_clocks *clocks);
bool task_read_stat(struct task *task, struct task_stat *stat);
bool task_read_status(struct task *task, struct task_status *status);
/* Needs the right to trace the thread, though not the ptrace call. */
bool task_read_call(struct task *task, struct task_call *call);
/* Process ids with spaces between, valid until the scratch space is used again. */
bool task_read_children(struct task *task, struct span *children);
/* When the scheduler last did the thread's sums, by the clock of its processor: at a switch, at its own tick, or when
 * someone read the thread's CPU clock. 0 where the kernel does not say. */
uint64_t task_read_switch_time(struct task *task);
/* Copies up to the first page that cannot be read, and returns the number of bytes. */
size_t task_read_memory(const struct task *task, uint64_t address, void *into, size_t size);

/* Whether a thread that was off the processor at `before` has stayed off it. */
static inline bool task_clocks_equal(const struct task_clocks *before, const struct task_clocks *after)
{
    return before->arrivals == after->arrivals && before->run_ns == after->run_ns;
}

/* The parsers behind the readers. */
bool task_parse_status(struct span text, struct task_status *status);
bool task_parse_call(struct span text, struct task_call *call);
