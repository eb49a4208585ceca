/* One run of a paired recording. It is a copy of collect that records one program with the ordinary driver, into an
 * unlinked file, so that no engine knows of pairs. It holds the program before exec until it is told to go. */
#pragma once

#include <sched.h>
#include <signal.h>
#include <stdint.h>

#include "formats/core/diagnostics.h"
#include "formats/core/options.h"

struct worker_task {
    char **command;
    const cpu_set_t *cpus;       /* NULL leaves the program free */
    bool shows_output;           /* else standard output is dropped, and standard error kept for worker_show_errors */
    const sigset_t *signal_mask; /* the one that collect was started with */
    const struct options *options;
    const struct diagnostics *diagnostics;
};

struct worker_report {
    pid_t program;
    const char *engine; /* NULL if none could attach */
    int status;         /* what collect would have exited with */
    uint64_t cpu_ns, peak_bytes, instructions;
};

enum worker_state {
    WORKER_UNUSED,
    WORKER_STARTING,
    WORKER_READY,
    WORKER_RUNNING,
    WORKER_ENDED,
};

/* Starts zeroed. */
struct worker {
    enum worker_state state;
    pid_t pid;
    int socket; /* readable when the state is about to change */
    int recording, errors;
    uint64_t start_time, elapsed_ns;
    struct worker_report report;
};

/* Any other thread of this process must be idle. Call worker_deinit even after a failure. */
bool worker_start(struct worker *worker, const struct worker_task *task, struct error *error);
/* Call when `socket` is readable. The worker is then ready, or has ended. */
void worker_receive(struct worker *worker);
/* Lets the program of a ready worker exec. */
void worker_go(struct worker *worker);
/* The worker passes the signal on to its program. */
void worker_signal(const struct worker *worker, int number);
/* Writes the end of what the run wrote to standard error, if that was kept. */
void worker_show_errors(const struct worker *worker);
/* Of a worker that has ended, or was never started. */
void worker_deinit(struct worker *worker);

/* Every run must read the same input. A file is opened anew for each; in place of anything else they get /dev/null. So
 * this is false, with advice, if a pipe holds input for them. */
bool worker_check_input(struct error *error);
