/* Stops running threads for a moment each.
 *
 * A thread is traced only from the request until its stop. Were it traced throughout, signals that it ignores would
 * wake it from blocking calls, each signal and fork would wait for collect, and setuid programs would lose their
 * rights. If collect dies, the kernel lets the thread go on with any signal that it was about to get. The one
 * exception to both is a thread that has a read or write to finish: see transfer.h. */
#pragma once

#include "collect/engines/engine.h"
#include "collect/engines/ptrace/registers.h"

struct tracer;

struct tracer_callbacks {
    /* The thread waits during this call. */
    void (*on_stop)(void *context, pid_t tid, const struct registers *registers);
    /* Ends each request, also where the thread never stopped. `left_short` says that the stop made a read or write
     * return early. */
    void (*on_done)(void *context, pid_t tid, bool left_short);
    void *context;
};

/* In the engine's attach. */
struct tracer *tracer_create(struct run *run, const struct tracer_callbacks *callbacks);
void tracer_destroy(struct tracer *tracer);

/* Asks a thread to stop; false, with errno, if it cannot be traced. A thread stops when it next has a processor: with
 * `expect_soon` the tracer waits a few microseconds for that, so the callbacks may run before this returns. */
bool tracer_interrupt(struct tracer *tracer, pid_t pid, pid_t tid, bool expect_soon);
/* Serves the threads that have stopped. Call it on SIGCHLD. It never reaps collect's own child. */
void tracer_serve(struct tracer *tracer);
/* Waits a short while for the open requests, lets go of all threads, and warns of any call that was left short. */
void tracer_finish(struct tracer *tracer);
