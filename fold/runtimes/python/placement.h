/* Decides where among a stack's native frames each Python frame belongs. */
#pragma once

#include "formats/recording/python_facts.h"

enum native_role {
    NATIVE_FOREIGN,
    NATIVE_OWN,  /* the interpreter's */
    NATIVE_LOOP, /* its evaluation loop, by name. Parts of the loop have no name in a stripped interpreter */
};

struct native_frame {
    uint64_t sp; /* 0 where it is not known */
    enum native_role role;
};

/* Both lists have the innermost first. */
struct placement {
    const struct native_frame *natives;
    size_t native_count;
    bool is_whole; /* the native stack reaches its root */
    const struct python_frame *frames;
    size_t frame_count;
    /* The result, for each Python frame and anchor: the index of the native frame that runs it, or `native_count` for
     * one that is beyond the last. They never fall. */
    size_t *hosts;
    bool is_by_loop; /* false if they were all given to one, so that other loops seem to have none */
};

/* False if the two stacks do not fit each other. */
bool placement_find(struct placement *placement);
