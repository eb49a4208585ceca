/* Finds where a function starts in its file, for a probe. */
#pragma once

#include "collect/target/target.h"

/* Starts zeroed. */
struct function {
    char *path;
    ARRAY(uint64_t) offsets; /* several where static functions share the name */
};

/* `text` is FUNCTION or FUNCTION@FILE. FILE is a path, or a library's name such as libc or libz.so.1; without it, the
 * target's program is meant. `target` may be NULL. */
bool function_find(struct function *function, struct span text, const struct target *target, struct error *error);
void function_deinit(struct function *function);
