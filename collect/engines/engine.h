/* An engine is one way to take samples. It defines `const struct engine engine_NAME` and has a row in engine_rows.def.
 *
 * The driver (run/driver.h) tries the engines that fit the command line, by rank, until one is not refused:
 *
 *     prepare   before the program's process exists
 *     attach    the process is held just before exec, or the processes of -p are running
 *     ...       the loop runs: the engine's own callbacks, and drain, set_paused, reap and read_totals
 *     stop      the program has ended, or -d has passed, or a signal came
 *     destroy   always, once prepare has been called
 *
 * After a refusal the driver discards the held process, the additions to its environment, all that was recorded and all
 * that was added to the loop. Everything runs on the main thread. Optional functions may be NULL. */
#pragma once

#include "collect/events/sampling.h"
#include "collect/runtimes/table/runtimes.h"
#include "collect/stream/stream.h"
#include "collect/system/loop.h"
#include "collect/target/target.h"
#include "formats/core/diagnostics.h"
#include "formats/core/options.h"

enum start_result {
    START_DONE,
    /* Not allowed or not possible here, so another engine may do. The error is a short clause with the cause, and in
     * brackets what would allow it. */
    START_REFUSED,
    START_FAILED,
};

enum engine_claim {
    CLAIM_NONE,    /* the engine is for options that were not given */
    CLAIM_GENERAL, /* it can take a plain CPU profile */
    CLAIM_OPTIONS, /* its options were given, so the general engines are not tried */
};

/* What an engine works with. It all outlives the engine. */
struct run {
    const struct options *options; /* options_values(options, &group) gives the engine's own */
    const struct diagnostics *diagnostics;
    const struct sampling *sampling;
    struct target *target;
    struct stream *stream;
    struct loop *loop;
    struct runtimes *runtimes; /* made between prepare and attach; may be NULL */
    const char *output_path;   /* NULL for standard output */
    const char *engine_asked;  /* the word after --engine, or NULL for auto */
    bool paused;               /* already true in prepare under --paused and --delay */
};

struct engine {
    /* For --engine and the stream. */
    const char *name;
    /* For a general engine. Completes "sampling ..." in the line that tells of a fallback: "by ptrace". */
    const char *manner;
    int rank;                           /* lower is tried first: perf 10, ptrace 20, timer 30 */
    const struct option_group *options; /* optional */
    size_t state_size;                  /* the driver allocates `state`, zeroed */
    bool makes_report;                  /* it writes to `output_path` itself, and the run has no stream */
    bool allows_long_rounds;            /* it asks for a drain whenever it needs one */

    /* Optional: without it, CLAIM_GENERAL. An engine that claims by its options is run whatever --engine says, and
     * should heed `engine_asked`. Two such claims are a usage error. */
    enum engine_claim (*claim)(const struct options *options);
    /* Optional. Checks the options (error_usage and START_FAILED) and may call target_set_variable. */
    enum start_result (*prepare)(void *state, struct run *run, struct error *error);
    /* Declares the events and adds callbacks to the loop. The driver then releases a launched program; for one that was
     * running already, it writes the existing threads and mappings at time 0. */
    enum start_result (*attach)(void *state, struct run *run, struct error *error);

    /* Optional. Appends all that is pending to stream_buffer, after which the driver ends the round. Called every 20
     * ms, unless it allows long rounds, and on loop_request_drain. A record may be one round late, never two. */
    void (*drain)(void *state);
    /* While paused, take no samples but keep following threads and mappings. Called on a change only. */
    void (*set_paused)(void *state, bool paused);
    /* Optional. Called on SIGCHLD, in place of launch_reap, which the engine calls when it is done with the program. */
    void (*reap)(void *state);
    /* Optional. Called after each drain. */
    void (*read_totals)(void *state, struct run_totals *totals);
    /* Optional. Stops sampling, lets go of threads that still run, and writes the last records, which are never
     * dropped. One more drain follows. False makes collect exit with 125, after it has finished the stream. */
    bool (*stop)(void *state, struct error *error);
    /* Optional. collect's exit status, given the one that it would have. */
    int (*exit_status)(void *state, int status);
    /* Optional. Releases what `state` holds. */
    void (*destroy)(void *state);
};
