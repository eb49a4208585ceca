/* A runtime is a language whose functions a native stack does not show. Its row here captures what fold needs to show
 * them, and leaves the interpreting to fold. It defines `const struct runtime runtime_NAME` and has a row in
 * table/runtime_rows.def.
 *
 *     prepare      after the engine's, before the program's process exists
 *     take_record  for the mappings, execs, forks and exits of each round: how a row finds its processes
 *     drain        at the end of each round
 *     capture      at each sample, while its thread stands still
 *     destroy      always; a launched program has ended by then
 *
 * All of it starts again with new state when an engine is refused, and none of it runs under --runtimes off or --stat.
 * A row never fails a run: it steps aside, and says so. All functions are optional, and all but `capture` are called on
 * the main thread. */
#pragma once

#include "collect/stream/stream.h"
#include "collect/target/target.h"
#include "formats/core/diagnostics.h"

/* What a row works with. It outlives the row's state. */
struct runtime_run {
    const struct diagnostics *diagnostics;
    struct target *target;
    struct stream *stream; /* facts go to stream_buffer: see FACT_FIRST_OF_RUNTIMES */
    const char *engine;    /* its name */
    bool offers_captures;  /* known once the engine has attached */
};

/* A thread that has just been sampled. */
struct runtime_thread {
    pid_t pid, tid;
    enum {
        THREAD_HELD,      /* stopped or blocked, and this is the main thread */
        THREAD_DISPLACED, /* it has lost its CPU to the caller, which may be any thread: be quick, and do not sleep */
        THREAD_MOVED,     /* the same caller, but too late: say only that the frames are missing */
    } state;
};

struct runtime {
    size_t state_size; /* the table allocates `state`, zeroed */

    /* Under SCOPE_PROGRAM it may add to the program's environment, with target_extend_variable. */
    void (*prepare)(void *state, const struct runtime_run *run);
    /* An MMAP2, COMM, FORK or EXIT record, as in stream/records.h; those of a round are not in time order. With -p, the
     * first round has what was there already. */
    void (*take_record)(void *state, const struct perf_event_header *record);
    void (*drain)(void *state, const struct runtime_run *run);
    /* Whether its drain reads what samples point to, which may soon change. */
    bool (*needs_short_rounds)(const void *state);
    /* Whether it has processes to capture. The perf engine takes pains for it only then. */
    bool (*wants_captures)(void *state);
    /* For a runtime whose frames are not on the native stack. Appends whole facts, which are given the sample's time
     * and written just before it; nothing for a thread that is not its own. */
    void (*capture)(void *state, const struct runtime_run *run, const struct runtime_thread *thread,
                    struct buffer *out);
    /* Removes what the program has left behind on the row's account, and releases what `state` holds. */
    void (*destroy)(void *state);
};
