/* The tree of one snapshot. It is upside down: below the allocator stand the functions that called it, and below each
 * of those its callers, one space further in. A node has the number of its children, and their bytes with its own.
 *
 *     n2: 5096 (heap allocation functions) malloc/new/new[], --alloc-fns, etc.
 *      n1: 4096 0x10915D: page (heap.c:3)
 *       n0: 4096 0x1091FA: main (heap.c:6)
 *      n0: 1000 in 2 places, all below massif's threshold (1.00%)
 */
#pragma once

#include "formats/reading/importer.h"

struct massif_node {
    size_t depth;
    uint64_t children, amount;
    struct span text;
};

bool massif_node_parse(struct span line, struct massif_node *node);
/* Gives the sink the stacks of the tree that `text` starts with, as samples of `metric`. `most_frames` is massif's
 * --depth. */
bool massif_tree_read(struct importer *importer, struct span text, metric_id metric, uint64_t most_frames);
