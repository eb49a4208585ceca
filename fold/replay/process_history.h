/* Every process that a recording has shown so far, for its timeline. Starts zeroed. */
#pragma once

#include "formats/model/sink.h"
#include "formats/recording/reader.h"

struct process_history {
    ARRAY(struct past_process) all;
    struct map latest_by_pid; /* index + 1 */
    struct interner texts;
};

void process_history_deinit(struct process_history *history);
/* Passes over a record that says nothing of a process. */
void process_history_apply(struct process_history *history, const struct record *record);
/* Hands them all to the sink, once the recording has ended. */
void process_history_finish(const struct process_history *history, const struct recording *recording,
                            struct sink *sink);
