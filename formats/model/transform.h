/* Making one profile from another. Each of these costs one pass over the stacks, and keeps a timeline. */
#pragma once

#include "formats/model/profile.h"

struct frame_list {
    frame_id *items;
    size_t count, capacity;
};

/* Appends to `out` the frames of `into` that stand for frame `id` of `from`, outermost first; none hides it. Called
 * once for each frame. */
typedef void frame_mapper(void *context, struct profile *into, const struct profile *from, frame_id id,
                          struct frame_list *out);

/* The same frame in another profile. `frame` holds ids of `from`, and may be an edited copy of one of its frames. */
frame_id profile_import_frame(struct profile *into, const struct profile *from, const struct frame *frame);
module_id profile_import_module(struct profile *into, const struct profile *from, module_id id);

/* Adds the stacks of `from` to `into`, without weights. Returns their ids there, by id in `from`; the caller frees
 * that. A NULL mapper copies each frame. */
stack_id *profile_import_stacks(struct profile *into, const struct profile *from, frame_mapper *mapper, void *context);

#define DROPPED_STACK ((stack_id)UINT32_MAX)
/* Adds each weight of `from` to the stack `targets[id]` of `into`, or to none for DROPPED_STACK. */
void profile_import_weights(struct profile *into, const struct profile *from, const stack_id *targets);

/* A new profile with the same facts and weights, and mapped frames. */
struct profile *profile_map_frames(const struct profile *from, frame_mapper *mapper, void *context);
/* Adds all of `from`, facts too. Fails on different events or units, and on a limit. */
bool profile_merge(struct profile *into, const struct profile *from, struct error *error);

struct frame_detail {
    bool lines;     /* file and line */
    bool addresses; /* the offset in the module */
    bool modules;
    bool unnamed_modules; /* those that have frames without names stay listed, even without `modules` */
    bool marks;           /* the frame's kind; without it every frame is native */
    bool inlined;         /* without it, inlined frames are dropped */
};

/* Replaces `*profile` by one whose frames keep only this detail, merging the stacks that become equal. */
void profile_reduce(struct profile **profile, struct frame_detail detail);
/* Replaces `*profile` by one in which each sample weighs 1. Leaves one that knows no sample count as it is. */
void profile_weigh_by_samples(struct profile **profile);
