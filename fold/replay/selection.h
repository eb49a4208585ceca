/* Which samples of a recording are wanted: one event's, within --comm, --time and --snapshot. The rest are counted. */
#pragma once

#include "fold/replay/processes.h"
#include "formats/format.h"

/* Starts zeroed, but for the first two. */
struct selection {
    const struct recording *recording;
    const struct read_options *options;
    const struct recorded_event *event; /* NULL until one is chosen */
    ARRAY(uint64_t) samples_by_event;
    bool has_started;
    uint64_t first_time, last_time, snapshot, filtered;
};

void selection_deinit(struct selection *selection);
bool selection_takes(struct selection *selection, const struct record *sample, const struct thread *thread);
/* Returns whether the samples taken so far are to be forgotten, for this snapshot's. */
bool selection_begin_snapshot(struct selection *selection, uint64_t number);
/* Settles the event, says what was left out, and fails if the choice was impossible. */
bool selection_finish(struct selection *selection, const char *input_name, struct error *error);
