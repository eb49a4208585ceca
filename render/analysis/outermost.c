#include "render/analysis/outermost.h"

#include <stdlib.h>

bool *outermost_stacks(const struct profile *profile, const uint32_t *keys, size_t key_count)
{
    size_t count = profile_stack_count(profile);
    stack_id *first_callee = memory_alloc(count, sizeof *first_callee);
    stack_id *next_sibling = memory_alloc(count, sizeof *next_sibling);
    for (stack_id id = (stack_id)count - 1; id > 0; id--) {
        stack_id parent = profile_stack(profile, id).parent;
        next_sibling[id] = first_callee[parent];
        first_callee[parent] = id;
    }

    bool *outermost = memory_alloc(count, sizeof *outermost);
    uint32_t *open_calls = memory_alloc(key_count, sizeof *open_calls);
    for (stack_id at = first_callee[ROOT_STACK]; at != ROOT_STACK;) {
        outermost[at] = open_calls[keys[at]]++ == 0;
        stack_id next = first_callee[at];
        for (; !next && at != ROOT_STACK; at = profile_stack(profile, at).parent) {
            open_calls[keys[at]]--;
            next = next_sibling[at];
        }
        at = next;
    }
    free(open_calls);
    free(next_sibling);
    free(first_callee);
    return outermost;
}

bool *outermost_calls(const struct profile *profile)
{
    uint32_t *names = memory_alloc(profile_stack_count(profile), sizeof *names);
    for (stack_id id = 1; id < profile_stack_count(profile); id++)
        names[id] = profile_stack_name(profile, id);
    bool *outermost = outermost_stacks(profile, names, interner_count(&profile->strings));
    free(names);
    return outermost;
}
