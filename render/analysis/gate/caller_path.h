/* The calls of one function, followed toward the root for as long as most of its change takes one way. */
#pragma once

#include "formats/model/profile.h"

struct caller_path_call {
    stack_id reached;
    double growth;
};

/* The caller fills `calls` with the function's stacks. */
struct caller_path {
    const struct profile *profile;
    string_id name; /* of the function that has been reached */
    double least;   /* growth that must take the way */
    ARRAY(struct caller_path_call) calls;
    bool named_only; /* callers without a name are passed over */
};

/* Such as "[libc.so.6+0x5a490]" and "[unknown]". */
bool caller_path_is_nameless(const struct profile *profile, string_id name);
void caller_path_deinit(struct caller_path *path);
/* The next caller's name, or 0 where none brings enough. */
string_id caller_path_step(struct caller_path *path);
