/* Where every reader puts its samples:
 *
 *     reader -> selection -> sink -> profile: a sum for each stack and, on request, the timeline
 *
 * A reader declares its metrics, makes each sample's stack in `profile`, and calls sink_put. One whose stacks cost much
 * to make asks sink_takes first, and calls sink_add for those that are taken. */
#pragma once

#include "formats/model/selection.h"

enum timeline_wish {
    TIMELINE_AS_GIVEN, /* only that which folded text or a picture holds */
    TIMELINE_IF_TIMED, /* also from an input whose samples have times */
    TIMELINE_REQUIRED, /* an input without times is an error */
};

struct sink_options {
    enum root_kind root; /* ROOT_UNSTATED: the command's name where the input has one */
    bool time_order;     /* keep the order of the samples */
    enum timeline_wish timeline;
    bool counts_samples; /* the caller will weigh each sample 1, so a sample without weight matters */
    /* Set for a live view: called with each finished batch of a live stream, whose weights are then cleared. */
    bool (*on_window)(void *context, struct profile *profile, struct error *error);
    void *window_context;
};

struct sink {
    struct profile *profile;
    const struct sink_options *options;
    struct selector selector;
    bool has_described_metric;
};

/* Makes an empty profile, which becomes the caller's. Both options outlive the sink. */
void sink_init(struct sink *sink, const struct selection *selection, const struct sink_options *options);
void sink_deinit(struct sink *sink);

/* Metrics get the ids 0, 1, 2, ... The one that is chosen gives the profile its event and unit. An input that names
 * no event needs none. */
metric_id sink_add_metric(struct sink *sink, struct metric metric);
/* For an input that names the event of each sample: the metric of this name, which is added if it is new. */
metric_id sink_metric(struct sink *sink, struct metric metric);
/* For an input that lists its metrics first, and a reader that needs to know the choice: see selector_choose. The
 * reader may then restate the profile's event and unit. */
bool sink_choose_metric(struct sink *sink, metric_id *chosen, struct error *error);
/* Whether samples must have their times, for a reader to which they cost something. */
bool sink_needs_times(const struct sink *sink);
/* Makes --time count from this time, and not from the first sample. */
void sink_set_origin(struct sink *sink, uint64_t time);
/* Numbers start at 1. Returns whether the samples so far have been forgotten, for those of this snapshot. */
bool sink_begin_snapshot(struct sink *sink, uint64_t number);

/* Appends the name of a thread's first frame, as the options ask: "comm", "comm-PID" or "comm-PID/TID". */
void sink_name_root(const struct sink *sink, const struct sample_thread *thread, struct buffer *out);
/* The stack of just that frame, or ROOT_STACK with --no-comm. Sets the profile's `root`. */
stack_id sink_root(struct sink *sink, const struct sample_thread *thread);

/* See selector_takes. */
bool sink_takes(struct sink *sink, struct sample *sample);
/* A sum that overflows is remembered by the profile. */
void sink_add(struct sink *sink, const struct sample *sample);
/* Both of the above. */
void sink_put(struct sink *sink, struct sample sample);
/* For a reader that can name its frames only later: as sink_add, with a stack of `unnamed`. profile_import_weights then
 * brings the sums and the timeline into the sink's profile. */
void sink_add_to(struct sink *sink, struct profile *unnamed, const struct sample *sample);

/* For a timeline. Passes over one that lived outside --time. */
void sink_add_process(struct sink *sink, struct profile_process process);
/* For a timeline. Passes over a thread that is not selected; --time is the caller's to heed. */
void sink_add_schedule(struct sink *sink, struct thread_schedule schedule);
/* For folded text and pictures, whose sums are in the profile already: puts `steps` in their place, through the
 * selection. The steps have the profile's ids, and weights with these decimals; those of a stack that has no weight are
 * passed over. False, with nothing changed, unless they add up to each stack's weight. */
bool sink_restore_timeline(struct sink *sink, struct timeline *steps, unsigned decimals);

/* See selector_finish. */
bool sink_finish(struct sink *sink, const char *input_name, const struct diagnostics *diagnostics, struct error *error);
