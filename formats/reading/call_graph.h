/* A call graph, which is all that callgrind and cProfile save: each function's own cost and the cost of its calls, by
 * line. Starts zeroed. */
#pragma once

#include "formats/core/map.h"
#include "formats/model/profile.h"

/* Two functions are the same if all of this is. */
struct graph_function {
    module_id module;
    string_id file;
    string_id name;
    uint32_t line; /* where it starts, if that is known */
};

struct graph_flow {
    uint32_t function;
    uint32_t callee; /* 0 for the function's own cost */
    frame_id site;   /* the function, at the line that spends or calls; 0 for one that no stack shows */
    uint64_t cost;   /* of a call: inclusive */
};

struct call_graph {
    struct interner functions; /* the bytes of a graph_function; ids start at 1 */
    struct map sites, flow_ids;
    uint32_t site_count;
    ARRAY(struct graph_flow) flows;
    size_t *first; /* after call_graph_index: the flows of f are those from first[f] up to first[f + 1] */
};

void call_graph_deinit(struct call_graph *graph);
uint32_t call_graph_add_function(struct call_graph *graph, struct graph_function function);
struct graph_function call_graph_function(const struct call_graph *graph, uint32_t id);
/* Adds to the flow with the same function, callee and site. False if its cost overflows. */
bool call_graph_add_flow(struct call_graph *graph, struct graph_flow flow);
/* Sorts the flows by function, the costliest first. None may be added afterwards. */
void call_graph_index(struct call_graph *graph);

/* One more than the highest id. */
static inline uint32_t call_graph_function_count(const struct call_graph *graph)
{
    return interner_count(&graph->functions);
}
