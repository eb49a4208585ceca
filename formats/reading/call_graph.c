#include "formats/reading/call_graph.h"

#include <stdlib.h>

void call_graph_deinit(struct call_graph *graph)
{
    interner_deinit(&graph->functions);
    map_deinit(&graph->sites);
    map_deinit(&graph->flow_ids);
    free(graph->flows.items);
    free(graph->first);
}

uint32_t call_graph_add_function(struct call_graph *graph, struct graph_function function)
{
    return interner_add(&graph->functions, (struct span){(const char *)&function, sizeof function});
}

struct graph_function call_graph_function(const struct call_graph *graph, uint32_t id)
{
    struct graph_function function = {0};
    if (id)
        memcpy(&function, interner_text(&graph->functions, id).data, sizeof function);
    return function;
}

bool call_graph_add_flow(struct call_graph *graph, struct graph_flow flow)
{
    uint64_t *site = map_slot(&graph->sites, (uint64_t)flow.function << 32 | flow.site);
    if (!*site)
        *site = ++graph->site_count;
    uint64_t *id = map_slot(&graph->flow_ids, *site << 32 | flow.callee);
    if (*id)
        return !__builtin_add_overflow(graph->flows.items[*id - 1].cost, flow.cost, &graph->flows.items[*id - 1].cost);
    ARRAY_PUSH(&graph->flows, flow);
    *id = graph->flows.count;
    return true;
}

static int compare_flows(const void *a, const void *b)
{
    const struct graph_flow *left = a, *right = b;
    if (left->function != right->function)
        return COMPARE(left->function, right->function);
    if (left->cost != right->cost)
        return COMPARE(right->cost, left->cost);
    return left->site != right->site ? COMPARE(left->site, right->site) : COMPARE(left->callee, right->callee);
}

void call_graph_index(struct call_graph *graph)
{
    map_deinit(&graph->sites);
    map_deinit(&graph->flow_ids);

    memory_sort(graph->flows.items, graph->flows.count, sizeof *graph->flows.items, compare_flows);
    size_t count = call_graph_function_count(graph);
    graph->first = memory_alloc(count + 1, sizeof *graph->first);
    for (size_t i = 0; i < graph->flows.count; i++)
        graph->first[graph->flows.items[i].function + 1]++;
    for (size_t id = 0; id < count; id++)
        graph->first[id + 1] += graph->first[id];
}
