/* A profile's stacks seen from the root: each stack's callees, as lists. Valid while the profile gains no stack. */
#pragma once

#include "formats/model/profile.h"

struct tree {
    uint64_t *totals;   /* by stack: its weight with its callees' */
    uint32_t *first;    /* the callees of stack s are children[first[s]] up to children[first[s + 1]] */
    stack_id *children; /* in the order of their ids; the owner may sort each list */
};

void tree_init(struct tree *tree, const struct profile *profile);
void tree_deinit(struct tree *tree);

static inline stack_id *tree_children(const struct tree *tree, stack_id stack, size_t *count)
{
    *count = tree->first[stack + 1] - tree->first[stack];
    return tree->children + tree->first[stack];
}
