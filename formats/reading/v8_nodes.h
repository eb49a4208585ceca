/* The call tree of a .cpuprofile, from either layout: a flat list of "nodes" that name their children or their parent,
 * or the old "head" with its children nested in it. */
#pragma once

#include "formats/core/json/cursor.h"
#include "formats/core/map.h"
#include "formats/reading/importer.h"

struct v8_node {
    int64_t id;
    uint64_t hits;
    string_id name, url; /* as the file has them */
    int64_t line;        /* where the function starts, from 1 */
    uint32_t parent;     /* index + 1, or 0 */
    uint32_t depth;      /* 0 until `stack` is known */
    stack_id stack;
    uint32_t next_tick, end_tick; /* its "positionTicks" that are not used up */
};

/* Starts zeroed but for `importer` and `root`. */
struct v8_nodes {
    struct importer *importer;
    stack_id root;
    ARRAY(struct v8_node) all;
    ARRAY(struct v8_link) links;
    ARRAY(struct v8_tick) ticks;
    struct map by_id; /* index + 1 */
    struct buffer text;
};

bool v8_nodes_read_list(struct v8_nodes *nodes, struct json_cursor *json);
bool v8_nodes_read_head(struct v8_nodes *nodes, struct json_cursor *json);
/* After reading: gives each node its stack. */
bool v8_nodes_link(struct v8_nodes *nodes);
void v8_nodes_deinit(struct v8_nodes *nodes);

/* NULL if there is none. */
struct v8_node *v8_node_with_id(const struct v8_nodes *nodes, int64_t id);
/* The stack for up to `*count` of the node's samples; lowers `*count` to those that it is for. V8 counts the samples of
 * each line without saying which they are, so they are dealt out in order. */
stack_id v8_node_take_stack(struct v8_nodes *nodes, struct v8_node *node, uint64_t *count);
