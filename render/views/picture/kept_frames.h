/* Choosing the heaviest frames of a profile: the first step to an outline. */
#pragma once

#include "render/views/picture/outline.h"

/* Each node comes after its parent. `frame` is the profile's id, `end` means nothing, and neither does `start` but in a
 * chart. A chart also has nodes of frame 0, for what was left out. */
struct kept_frames {
    struct outline_node *items;
    size_t count, capacity;
};

/* The limits are outline_init's. Returns how many stacks with a weight of their own were left out. */
uint64_t kept_frames_choose(struct kept_frames *kept, const struct profile *profile, bool chart, size_t whole_limit,
                            size_t kept_limit);
