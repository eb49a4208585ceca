/* Adding many stacks at once, for readers of large inputs. */
#pragma once

#include "formats/model/profile.h"

struct path {
    uint32_t start, count; /* in an array of frames, from the root to the leaf */
    uint64_t digits;       /* the caller's: a weight of `digits` / 10^`decimals` */
    unsigned decimals;
    stack_id stack;
};

struct path_list {
    struct path *items;
    size_t count, capacity;
};

/* Where paths led before. It belongs to one profile. Starts zeroed. */
struct path_memo {
    stack_id *stacks; /* by the hash of a path from the root; any entry may be wrong */
    size_t mask;
    ARRAY(uint32_t) places, guesses;      /* by frame of the current call */
    ARRAY(struct path_progress) progress; /* by path */
};

void path_memo_deinit(struct path_memo *memo);
/* `paths` lie in `frames` in their order, without overlap. Sets each one's `stack`, as profile_add_path would
 * on each in turn, down to the ids that stacks get. */
void profile_add_paths(struct profile *profile, struct path_memo *memo, const frame_id *frames, struct path *paths,
                       size_t count);
