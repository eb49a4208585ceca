/* The profile that a picture carries. render writes it, and fold and the viewer read it; docs/reference/formats.md
 * specifies it. It is the text of the element whose id is PAYLOAD_ID: one zlib stream, in base64. */
#pragma once

#define PAYLOAD_ID "flamepipe-profile"
#define PAYLOAD_VERSION 1

enum payload_flag {
    PAYLOAD_REVERSED = 1 << 0, /* stacks run from the leaf to the root */
    PAYLOAD_CHART = 1 << 1,    /* nodes are in time order, each with the gap before it */
    PAYLOAD_DIFF = 1 << 2,     /* weights are widths; the two sides are in the viewer's part */
    PAYLOAD_TIMELINE = 1 << 3, /* a timeline follows the nodes */
};

/* A node starts with a number that holds these bits, and its frame above them. */
enum payload_node_bit {
    NODE_RISES = 1 << 0, /* its parent is not the node before it */
    NODE_WEIGHS = 1 << 1,
};
#define NODE_FRAME_SHIFT 2

/* A step of the timeline starts with these bits. What does not follow is as in the thread's step before. */
enum payload_step_bit {
    STEP_STATE = 1 << 0,
    STEP_LENGTH = 1 << 1,
    STEP_WEIGHT = 1 << 2,
    STEP_SAMPLES = 1 << 3,
    STEP_LIVE_CHANGE = 1 << 4,
    STEP_WEIGHS_LENGTH = 1 << 5, /* its weight is its length */
};

/* The two frames that have no text in the payload. */
#define PAYLOAD_ROOT_FRAME 0
#define PAYLOAD_MERGED_FRAME 1
#define PAYLOAD_FIRST_FRAME 2
