/* Which samples of perf script's text count: one event, and what --comm and --time leave. Keeps account of the rest. */
#pragma once

#include "formats/codecs/perf_script/batch.h"
#include "formats/format.h"

/* Starts zeroed but for `options`. */
struct script_selection {
    const struct read_options *options;
    struct interner events;
    ARRAY(uint64_t) event_samples; /* by id in `events` */
    bool has_event, has_time;
    uint32_t event;
    uint64_t origin, earliest, latest;
    uint64_t taken, with_period, period, other_comm, other_time, without_time;
};

void script_selection_deinit(struct script_selection *selection);
/* Called for each sample in order. Sets `weight` for one that counts. */
bool script_selection_takes(struct script_selection *selection, const struct batch_sample *sample, uint64_t *weight);
/* Fills the facts and says what was left out. Fails where the options ask for something that the text lacks. */
bool script_selection_finish(const struct script_selection *selection, const char *input_name,
                             struct profile_facts *facts, struct error *error);
