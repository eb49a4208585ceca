/* The part of a profile that a picture holds: its heaviest frames as a tree, in drawing order. The result depends on
 * the stacks and weights alone, not on their ids, and only two plain passes touch the frames that are left out. */
#pragma once

#include "formats/core/buffer.h"
#include "formats/model/profile.h"

enum outline_order {
    ORDER_NAME,
    ORDER_WEIGHT,
    ORDER_TIME, /* from the timeline: a stack appears once for each run of samples */
};

/* The first two of an outline's frames. The rest are in the bytewise order of their texts. */
#define OUTLINE_ROOT 0
/* Stands for the callees of its parent that were left out; in a flame chart, for those between two that were kept. */
#define OUTLINE_MERGED 1
#define OUTLINE_FIRST_FRAME 2

struct outline_frame {
    frame_id id;
    struct span text; /* as folded text spells it */
};

struct outline_node {
    uint64_t start; /* the weight to its left */
    uint64_t total, self;
    uint32_t frame; /* in the outline's frames */
    uint32_t depth;
    uint32_t parent;
    uint32_t end;   /* the first node that is not one of its callees */
    stack_id stack; /* of a merged node, its parent's */
};

struct outline {
    struct outline_node *nodes; /* each before its callees; the first is the root */
    uint32_t count;
    ARRAY(struct outline_frame) frames;
    struct arena texts;
    uint64_t merged_stacks;
};

/* Keeps every frame if there are at most `whole_limit`, and else at most the `kept_limit` heaviest. */
void outline_init(struct outline *outline, const struct profile *profile, enum outline_order order, size_t whole_limit,
                  size_t kept_limit);
void outline_deinit(struct outline *outline);
