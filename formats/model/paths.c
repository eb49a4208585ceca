#include "formats/model/paths.h"

void profile_add_paths(struct profile *profile, const frame_id *frames, const struct path *paths, size_t count,
                       uint64_t samples_each)
{
    for (const struct path *path = paths; path < paths + count; path++) {
        stack_id stack = profile_add_path(profile, ROOT_STACK, frames + path->start, path->count);
        profile_add_fraction(profile, stack, path->digits, path->decimals, samples_each);
    }
}
