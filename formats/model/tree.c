#include "formats/model/tree.h"

#include <stdlib.h>

void tree_init(struct tree *tree, const struct profile *profile)
{
    size_t count = profile_stack_count(profile);
    tree->totals = profile_sum_subtrees(profile);
    tree->first = memory_alloc(count + 2, sizeof *tree->first);
    tree->children = memory_alloc(count, sizeof *tree->children);
    /* Counted two places up, so that filling the lists leaves each start in its place. */
    for (stack_id id = 1; id < count; id++)
        tree->first[profile_stack(profile, id).parent + 2]++;
    for (size_t i = 2; i < count + 2; i++)
        tree->first[i] += tree->first[i - 1];
    for (stack_id id = 1; id < count; id++)
        tree->children[tree->first[profile_stack(profile, id).parent + 1]++] = id;
}

void tree_deinit(struct tree *tree)
{
    free(tree->totals);
    free(tree->first);
    free(tree->children);
    *tree = (struct tree){0};
}
