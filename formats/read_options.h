/* What the caller asks of a reader. */
#pragma once

#include "formats/core/diagnostics.h"
#include "formats/core/input.h"
#include "formats/model/profile.h"

/* Which samples to take and how to label them. A reader uses what its format can answer and says so in its row. */
struct read_options {
    const char *event;   /* NULL: the file's default, else the first met */
    const char *comm;    /* only samples of this command name, or NULL */
    const char *state;   /* only threads in this state, or NULL */
    bool has_time_range; /* only samples with from <= time < to, in nanoseconds after the first sample */
    uint64_t time_from, time_to;
    enum root_kind root; /* ROOT_UNSTATED: the command's name where the input has one */
    bool time_order;     /* the caller has set it in the profile's facts too */
    bool count_samples;  /* the caller will weigh each sample 1, so a sample without weight matters */
    uint64_t snapshot;   /* from 1; 0 is the last */
    /* Set where the caller will drop them anyway, so that a reader may save the work. */
    bool without_lines, without_addresses;
    unsigned threads; /* at least 1 */

    /* The switches of the stackcollapse scripts. */
    bool mark_kernel, mark_jit, addrs, look_up_inlined, drop_inlined, srcline;
    const char *const *skip_after;
    size_t skip_after_count;
    bool no_demangle;

    /* Set by fold alone: turns a perf recording into stacks. */
    bool (*replay)(void *context, struct input *input, struct profile *profile, struct error *error);
    void *replay_context;
    /* Set for a live view: called with each finished batch of a live stream, whose weights are then cleared. */
    bool (*on_window)(void *context, struct profile *profile, struct error *error);
    void *window_context;

    const struct diagnostics *diagnostics;
};

/* Whether --time takes a sample this many nanoseconds after the first. */
bool read_options_take_time(const struct read_options *options, uint64_t time);
/* Whether --comm takes this command, by its own name or by the one that its frame has. */
bool read_options_take_command(const struct read_options *options, struct span command);
/* For `threads`: as many as were asked for, or for 0 one for each processor that this process may use. */
unsigned read_options_threads(uint64_t asked);
/* The flags for name_clean. */
unsigned read_options_name_flags(const struct read_options *options);
/* Whether --skip-after drops the callers of this function. */
bool read_options_end_stack_at(const struct read_options *options, struct span name);
