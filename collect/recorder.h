/* The stream. Engines append records to its buffer with formats/perf/writer.h; the recorder puts the header and the
 * facts of the run around them, and serves -o, -z, --last and --rotate. Another thread does the writing, so nothing
 * here waits for the reader until the recording ends. Main thread only. */
#pragma once

#include "formats/base/error.h"
#include "formats/perf/writer.h"

struct recorder;

/* See FACT_EVENT in formats/perf/layout.h. */
struct event_description {
    const char *name, *unit;
    uint64_t period;
    bool is_default, labelled, counted, snapshots, may_be_empty;
};

/* Declares an event, during the engine's attach. `attr` comes from perf_attr_init. `ids` are the kernel's; with none,
 * the recorder makes one up. Returns the first id, for perf_sample_fields. */
uint64_t recorder_add_event(struct recorder *recorder, const struct perf_event_attr *attr,
                            const struct event_description *description, const uint64_t *ids, size_t id_count);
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
