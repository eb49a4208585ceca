/* The stream. Engines append records to its buffer with formats/recording/writer.h; the recorder puts the header and
 * the facts of the run around them, and serves -o, -z, --last and --rotate. Another thread does the writing, so nothing
 * here waits for the reader until the recording ends. Main thread only. */
#pragma once

#include "formats/core/diagnostics.h"
#include "formats/core/options.h"
#include "formats/recording/writer.h"

struct recorder;

/* See FACT_EVENT in formats/recording/layout.h. */
struct event_description {
    const char *name, *unit;
    uint64_t period;
    bool is_default, labelled, counted, snapshots, may_be_empty;
};

/* Declares an event, at any time before its first sample. `attr` comes from perf_attr_init. `ids` are the kernel's;
 * with none, the recorder makes one up. An event that has no samples needs no description. Returns the first id, for
 * perf_sample_fields. */
uint64_t recorder_add_event(struct recorder *recorder, const struct perf_event_attr *attr,
                            const struct event_description *description, const uint64_t *ids, size_t id_count);
/* Describes an event anew, before its first sample. */
void recorder_restate_event(struct recorder *recorder, uint64_t id, const struct event_description *description);
/* The id of a label, which is declared in the stream when it is first used. */
uint64_t recorder_label(struct recorder *recorder, const char *text);
/* Where whole records go. The pointer stays valid; the contents are taken at the end of each round. */
struct buffer *recorder_buffer(struct recorder *recorder);
/* Whether the reader is so far behind that the samples of this round will be dropped, and counted as lost. An engine
 * that can make its source wait may do that instead. Other records are never dropped. */
bool recorder_is_full(const struct recorder *recorder);
/* Hands over the buffer and ends the round. The core calls it after each drain; an engine needs it only to keep the
 * buffer small while it writes a great deal at once, in time order. */
void recorder_end_round(struct recorder *recorder);

/* The rest is for the core. */

struct recorder_settings {
    const char *path;
    bool compress;
    uint64_t buffer_mib;
    double last_seconds, rotate_seconds;
    int dump_signal;
};

/* Sums since the start. */
struct run_totals {
    uint64_t lost; /* samples; the recorder adds those that it dropped */
    uint64_t unseen_kernel_ns;
};

struct run_description {
    const char *engine;
    struct span command;
    uint32_t uid;
};

extern const struct option_group recorder_options;

/* Checks that the output can be written, and leaves an existing file as it is until recorder_begin. */
struct recorder *recorder_create(const struct recorder_settings *settings, const struct diagnostics *diagnostics,
                                 struct error *error);
/* Abandons what has not been written. */
void recorder_destroy(struct recorder *recorder);
bool recorder_uses_standard_output(const struct recorder *recorder);
/* Forgets the events and records of an engine that was refused. */
void recorder_reset(struct recorder *recorder);
/* Until this call, records only gather in the buffer. */
void recorder_begin(struct recorder *recorder, const struct run_description *description);
/* The totals that the next end of a file is to state. */
void recorder_note_totals(struct recorder *recorder, struct run_totals totals);
/* Completes a numbered file: the present one of --rotate, or a copy of what --last holds. */
void recorder_cut(struct recorder *recorder);
/* From now on nothing is dropped, however far behind the reader is. */
void recorder_keep_everything(struct recorder *recorder);
/* Ends the stream, without waiting for it to be written. */
void recorder_finish(struct recorder *recorder);
/* After recorder_finish: waits up to `timeout_ns`, and says whether there is nothing left to wait for. */
bool recorder_wait(struct recorder *recorder, uint64_t timeout_ns);
/* False once a write has failed or the reader has gone. */
bool recorder_check(struct recorder *recorder, struct error *error);
