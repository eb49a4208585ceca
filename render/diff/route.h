/* The calls of one function, followed toward the root for as long as most of its change takes one way. */
#pragma once

#include "formats/model/profile.h"

struct route_call {
    stack_id reached;
    double growth;
};

/* The caller fills `calls` with the function's stacks. */
struct route {
    const struct profile *profile;
    string_id name; /* of the function that has been reached */
    double least;   /* growth that must take the way */
    ARRAY(struct route_call) calls;
    stack_id *callers; /* by stack */
};

/* Such as "[libc.so.6+0x5a490]" and "[unknown]". */
bool route_is_nameless(const struct profile *profile, string_id name);
/* With `named_only`, callers without a name are passed over. */
struct route route_start(const struct profile *profile, string_id name, double least, bool named_only);
void route_deinit(struct route *route);
/* The next caller's name, or 0 where none brings enough. */
string_id route_step(struct route *route);
