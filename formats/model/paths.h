/* Adding many stacks at once, for readers of large inputs. */
#pragma once

#include "formats/model/profile.h"

struct path {
    uint32_t start, count; /* in an array of frames, from the root to the leaf */
    uint64_t digits;       /* the weight is `digits` / 10^`decimals` */
    unsigned decimals;
};

struct path_list {
    struct path *items;
    size_t count, capacity;
};

/* The same as profile_add_path and profile_add_fraction on each path in turn, down to the ids that stacks get. */
void profile_add_paths(struct profile *profile, const frame_id *frames, const struct path *paths, size_t count,
                       uint64_t samples_each);
