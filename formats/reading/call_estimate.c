#include "formats/reading/call_estimate.h"

#include <stdlib.h>

#include "formats/core/bisect.h"

/* The stacks that calls may make beyond one each, and as many again for own costs. */
#define STACK_BUDGET 50000

/* One of the stacks from which a function is called. */
struct context {
    stack_id callers;
    uint32_t depth;
    uint64_t end; /* the cost of the function's contexts up to and with this one */
};

enum visit {
    UNSEEN,
    SEEN,
    PLACED
};

struct node {
    ARRAY(struct context) contexts;
    __uint128_t incoming, outgoing; /* outgoing includes the function's own cost */
    enum visit visit;
};

struct estimate {
    const struct call_graph *graph;
    struct importer *importer;
    unsigned decimals;
    stack_id root;
    struct node *nodes;
    ARRAY(uint32_t) finished; /* callees before their callers, as far as cycles allow */
    double call_costs, own_costs;
    uint32_t phase;
};

static void sum_costs(struct estimate *estimate)
{
    for (size_t i = 0; i < estimate->graph->flows.count; i++) {
        const struct graph_flow *flow = &estimate->graph->flows.items[i];
        if (flow->callee == flow->function)
            continue;
        estimate->nodes[flow->function].outgoing += flow->cost;
        estimate->nodes[flow->callee].incoming += flow->cost;
        *(flow->callee ? &estimate->call_costs : &estimate->own_costs) += (double)flow->cost;
    }
}

/* The cost that no caller accounts for. A trifle of it is a timer's rounding, or calls still open at the dump. */
static __uint128_t unexplained_cost(const struct node *node)
{
    return node->outgoing > node->incoming + node->incoming / 100 ? node->outgoing - node->incoming : 0;
}

/* Depth first, along the costliest calls first, so that cycles are broken at cheap ones. */
static void explore(struct estimate *estimate, uint32_t root)
{
    struct step {
        uint32_t function;
        size_t next_flow;
    };
    const struct call_graph *graph = estimate->graph;
    ARRAY(struct step) path = {0};
    estimate->nodes[root].visit = SEEN;
    ARRAY_PUSH(&path, (struct step){root, graph->first[root]});
    while (path.count) {
        struct step *step = &path.items[path.count - 1];
        if (step->next_flow == graph->first[step->function + 1]) {
            ARRAY_PUSH(&estimate->finished, step->function);
            path.count--;
            continue;
        }
        uint32_t callee = graph->flows.items[step->next_flow++].callee;
        if (callee && estimate->nodes[callee].visit == UNSEEN) {
            estimate->nodes[callee].visit = SEEN;
            ARRAY_PUSH(&path, (struct step){callee, graph->first[callee]});
        }
    }
    free(path.items);
}

/* Starts from what nothing calls, then from what is also a root, then from cycles that nothing leads to. */
static void order_functions(struct estimate *estimate)
{
    for (int round = 0; round < 3; round++) {
        for (uint32_t id = 1; id < call_graph_function_count(estimate->graph); id++) {
            const struct node *node = &estimate->nodes[id];
            if (node->visit == UNSEEN && (round == 2 || (round == 1 ? unexplained_cost(node) != 0 : !node->incoming)))
                explore(estimate, id);
        }
    }
}

static bool add_context(struct estimate *estimate, struct node *node, struct context context, __uint128_t cost)
{
    cost += node->contexts.count ? node->contexts.items[node->contexts.count - 1].end : 0;
    if (cost > UINT64_MAX)
        return importer_overflow(estimate->importer);
    context.end = (uint64_t)cost;
    ARRAY_PUSH(&node->contexts, context);
    return importer_may_descend(estimate->importer, context.depth + 1);
}

static bool deliver(struct estimate *estimate, const struct graph_flow *flow, struct context context, uint64_t cost)
{
    if (!cost)
        return true;
    struct profile *profile = estimate->importer->profile;
    stack_id stack = flow->site ? profile_add_stack(profile, context.callers, flow->site) : context.callers;
    if (!flow->callee)
        return importer_put(estimate->importer, (struct sample){.stack = stack,
                                                                .metric = estimate->importer->sink->selector.chosen,
                                                                .value = cost,
                                                                .decimals = estimate->decimals});
    return add_context(estimate, &estimate->nodes[flow->callee], (struct context){stack, context.depth + 1, 0}, cost);
}

static size_t context_at(const struct node *node, uint64_t position)
{
    return BISECT(node->contexts.count - 1, i, node->contexts.items[i].end <= position);
}

/* Divides a flow among the contexts of its function, in proportion to their costs. Where it cannot afford a stack for
 * each, its equal parts go to the contexts under evenly spaced points. The points and the rounding are shifted for each
 * flow, by the golden ratio, so that no context is favoured over many flows. */
static bool spread(struct estimate *estimate, const struct graph_flow *flow)
{
    const struct node *node = &estimate->nodes[flow->function];
    uint64_t whole = node->contexts.items[node->contexts.count - 1].end;
    estimate->phase += 0x9e3779b9U;
    uint64_t shift = (uint64_t)((__uint128_t)whole * estimate->phase >> 32);
    double share = (double)flow->cost / (flow->callee ? estimate->call_costs : estimate->own_costs);
    uint64_t affordable = 1 + (uint64_t)(share * STACK_BUDGET), given = 0;
    bool for_each = node->contexts.count <= affordable;
    size_t parts = for_each ? node->contexts.count : affordable;
    for (size_t part = 0; part < parts; part++) {
        size_t at = for_each ? part : context_at(node, (uint64_t)(((__uint128_t)whole * part + shift) / parts));
        struct context context = node->contexts.items[at];
        uint64_t due = (uint64_t)(for_each ? ((__uint128_t)flow->cost * context.end + shift) / whole
                                           : (__uint128_t)flow->cost * (part + 1) / parts);
        if (!deliver(estimate, flow, context, due - given))
            return false;
        given = due;
    }
    return true;
}

static bool place_function(struct estimate *estimate, uint32_t id, bool only_uncalled_roots)
{
    const struct call_graph *graph = estimate->graph;
    struct node *node = &estimate->nodes[id];
    node->visit = PLACED;
    __uint128_t as_root = node->contexts.count == 0 ? 1 : only_uncalled_roots ? 0 : unexplained_cost(node);
    if (as_root && !add_context(estimate, node, (struct context){.callers = estimate->root}, as_root))
        return false;
    for (size_t i = graph->first[id]; i < graph->first[id + 1]; i++) {
        const struct graph_flow *flow = &graph->flows.items[i];
        if (flow->cost && estimate->nodes[flow->callee].visit != PLACED && !spread(estimate, flow))
            return false;
    }
    return true;
}

bool call_graph_estimate(const struct call_graph *graph, stack_id root, bool only_uncalled_roots, unsigned decimals,
                         struct importer *importer)
{
    uint32_t count = call_graph_function_count(graph);
    struct estimate estimate = {.graph = graph, .importer = importer, .decimals = decimals, .root = root};
    estimate.nodes = memory_alloc(count, sizeof *estimate.nodes);
    sum_costs(&estimate);
    order_functions(&estimate);
    bool placed = true;
    while (estimate.finished.count) {
        uint32_t id = estimate.finished.items[--estimate.finished.count];
        placed = placed && place_function(&estimate, id, only_uncalled_roots);
        free(estimate.nodes[id].contexts.items);
    }
    free(estimate.finished.items);
    free(estimate.nodes);
    return placed;
}
