/* Which samples of an input are wanted: those of one metric, within --comm, --thread, --time, --state and --snapshot.
 * This is the only place that chooses, whatever the format, and it keeps account of what it leaves out. Readers reach
 * it through the sink. */
#pragma once

#include "formats/core/buffer.h"
#include "formats/core/diagnostics.h"
#include "formats/model/sample.h"

/* What the user asks for. Zeroed, it takes every sample of the default metric. */
struct selection {
    const char *event;
    bool keeps_other_metrics; /* beside the chosen one, of the samples that have several */
    const char *comm;
    /* Optional: whether a text is one that --thread asks for. A thread is tried by its name and by its id. */
    bool (*matches_thread)(void *pattern, struct span text);
    void *thread_pattern;
    const char *states;  /* one, or several with commas */
    bool has_time_range; /* from <= time < to, in nanoseconds after the first sample */
    uint64_t time_from, time_to;
    uint64_t snapshot; /* from 1; 0 is the last */
};

/* Whether it may leave out samples of the chosen metric, so that an input's own counts no longer hold. */
static inline bool selection_filters(const struct selection *selection)
{
    return selection->comm || selection->matches_thread || selection->states || selection->has_time_range;
}

/* For an OPTION_CUSTOM row whose field is a struct time_range. */
struct time_range {
    uint64_t from, to;
};
bool time_range_parse(void *field, const char *text, struct error *error);

struct metric {
    struct span event; /* what --event calls it; may be empty */
    struct unit unit;
    bool is_default;   /* without one, the first metric that has a sample is taken */
    bool in_snapshots; /* its samples belong to the latest snapshot, and each snapshot counts afresh */
    bool is_minor;     /* not worth offering to a user who did not ask */
    uint64_t left_out; /* samples; the selector's own */
};

#define NO_METRIC ((metric_id)UINT32_MAX)

/* Its members may be read. */
struct selector {
    const struct selection *selection;
    ARRAY(struct metric) metrics;
    struct interner texts;
    ARRAY(metric_id) metric_of_text; /* the first of that name, plus 1 */
    metric_id chosen;
    bool has_origin;
    uint64_t origin;           /* the time from which --time counts */
    uint64_t earliest, latest; /* of the chosen metric's samples within --time */
    uint64_t snapshot;         /* the latest */
    uint64_t left_out;         /* samples of the chosen metric */
    bool left_any_out, lacks_times;
    struct interner judged_threads;
    ARRAY(bool) takes_judged_thread;
    struct buffer scratch;
};

/* `selection` outlives it. */
void selector_init(struct selector *selector, const struct selection *selection);
void selector_deinit(struct selector *selector);
/* Copies the texts. */
metric_id selector_add_metric(struct selector *selector, struct metric metric);
/* NO_METRIC if none has this name. */
metric_id selector_find_metric(const struct selector *selector, struct span event);
/* Settles the metric, unless a sample has. Fails, listing the metrics, where --event picks none. */
bool selector_choose(struct selector *selector, struct error *error);
/* Call it for every sample, in the input's order; it needs no stack yet. A sample that is taken gets the chosen metric
 * as its `metric` and `value`, and is cut to the time range. */
bool selector_takes(struct selector *selector, struct sample *sample);
/* Whether --comm and --thread take it. */
bool selector_takes_thread(struct selector *selector, const struct sample_thread *thread);
/* Whether the chosen metric comes in snapshots. */
bool selector_has_snapshots(const struct selector *selector);
/* Returns whether this snapshot replaces the samples taken so far. */
bool selector_begin_snapshot(struct selector *selector, uint64_t number);
/* Says what was left out. Fails where the input could not answer the selection. */
bool selector_finish(struct selector *selector, const char *input_name, const struct diagnostics *diagnostics,
                     struct error *error);

/* The nanoseconds from `earliest` to `latest`. */
static inline uint64_t selector_duration(const struct selector *selector)
{
    return selector->latest > selector->earliest ? selector->latest - selector->earliest : 0;
}
