/* A profile as the viewers with a time axis want it: each thread's samples in a row. */
#pragma once

#include "formats/core/buffer.h"
#include "formats/core/diagnostics.h"
#include "formats/model/profile.h"

struct track {
    struct profile_thread thread;
    const struct timeline_step *steps;
    size_t count;
};

struct tracks {
    /* A copy whose frames have only a name, a position and a kind. These viewers tell frames apart by their index, so
     * those that would look the same there must become one. */
    struct profile *profile;
    bool is_timed; /* if not, there is one track: in the samples' order if that is known, else in the tree's */
    ARRAY(struct timeline_step) steps;
    ARRAY(struct track) all;
};

/* Fails where the profile has met a limit. Call tracks_deinit either way. */
bool tracks_init(struct tracks *tracks, const struct profile *profile, struct error *error);
void tracks_deinit(struct tracks *tracks);
/* Says how to get times and threads, if the profile has none. */
void tracks_note_missing_times(const struct tracks *tracks, const struct diagnostics *diagnostics);
/* Appends the thread's name, as a JSON string. */
void track_add_name(struct buffer *out, const struct tracks *tracks, const struct track *track);

/* Called in the order of time, which is in nanoseconds. */
typedef void track_visitor(void *context, frame_id frame, bool opens, uint64_t time);
/* For weights that are times: lays the samples out as nested slices, each as long as it weighs. Returns their end. */
uint64_t track_walk(const struct tracks *tracks, const struct track *track, track_visitor *visit, void *context);
