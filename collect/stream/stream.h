/* The recording as it is written. Engines append records to its buffer with formats/recording/writer.h; the stream puts
 * the header and the facts of the run around them, and serves -o, -z, --last and --rotate. Another thread does the
 * writing, so nothing here waits for the reader until the recording ends. Main thread only. */
#pragma once

#include "collect/target/target.h"
#include "formats/core/diagnostics.h"
#include "formats/core/options.h"
#include "formats/recording/writer.h"

struct stream;

/* See FACT_EVENT in formats/recording/layout.h. */
struct event_description {
    const char *name, *unit;
    uint64_t period;
    bool is_default, labelled, counted, snapshots, may_be_empty, heap_changes, wakers, continues;
    struct span format; /* of a tracepoint */
    /* The weights are the target's CPU time, and the stream adds what they leave out: see ledger.h. For one event. */
    bool is_cpu_time;
};

/* Declares an event, at any time before its first sample. `attr` comes from perf_attr_init. `ids` are the kernel's;
 * with none, the stream makes one up. An event that has no samples needs no description. Returns the first id, for
 * perf_sample_fields. */
uint64_t stream_add_event(struct stream *stream, const struct perf_event_attr *attr,
                          const struct event_description *description, const uint64_t *ids, size_t id_count);
/* Describes an event anew, before its first sample. */
void stream_restate_event(struct stream *stream, uint64_t id, const struct event_description *description);
/* The id of a label, which is declared in the stream when it is first used. */
uint64_t stream_label(struct stream *stream, const char *text);
/* Where whole records go. The pointer stays valid; the contents are taken at the end of each round. */
struct buffer *stream_buffer(struct stream *stream);
/* Whether the reader is so far behind that the samples of this round will be dropped, and counted as lost. An engine
 * that can make its source wait may do that instead. Other records are never dropped. */
bool stream_is_full(const struct stream *stream);
/* Hands over the buffer and ends the round. The driver calls it after each drain; an engine needs it only to keep the
 * buffer small while it writes a great deal at once, in time order. */
void stream_end_round(struct stream *stream);

/* The rest is for the driver. */

struct stream_settings {
    const char *path;
    bool compress, embed;
    uint64_t buffer_mib;
    double last_seconds, rotate_seconds;
    int dump_signal;
};

/* Sums since the start. */
struct run_totals {
    uint64_t lost;      /* samples; the stream adds those that it dropped */
    bool misses_kernel; /* time there is not sampled, for want of privileges */
    uint64_t period;    /* what a sample weighs at present; 0 for the event's nominal period */
};

struct run_description {
    const char *engine;
    struct span command;
    const struct target *target;
};

extern const struct option_group stream_options;

/* Checks that the output can be written, and leaves an existing file as it is until stream_begin. */
struct stream *stream_create(const struct stream_settings *settings, const struct diagnostics *diagnostics,
                             struct error *error);
/* Abandons what has not been written. */
void stream_destroy(struct stream *stream);
bool stream_uses_standard_output(const struct stream *stream);
/* Forgets the events and records of an engine that was refused. */
void stream_reset(struct stream *stream);
/* Until this call, records only gather in the buffer. */
void stream_begin(struct stream *stream, const struct run_description *description);
void stream_set_paused(struct stream *stream, bool paused);
/* Before the end of each round. */
void stream_note_totals(struct stream *stream, struct run_totals totals);
/* Completes a numbered file: the present one of --rotate, or a copy of what --last holds. */
void stream_cut(struct stream *stream);
/* From now on nothing is dropped, however far behind the reader is. */
void stream_keep_everything(struct stream *stream);
/* Ends the stream, without waiting for it to be written. */
void stream_finish(struct stream *stream);
/* After stream_finish: waits up to `timeout_ns`, and says whether there is nothing left to wait for. */
bool stream_wait(struct stream *stream, uint64_t timeout_ns);
/* False once a write has failed or the reader has gone. */
bool stream_check(struct stream *stream, struct error *error);
