#include "render/views/reports/calls.h"

#include <stdlib.h>

#include "formats/core/map.h"
#include "render/analysis/outermost.h"

static int compare_calls(const void *a, const void *b)
{
    const struct call *first = a, *second = b;
    if (first->weight != second->weight)
        return COMPARE(second->weight, first->weight);
    return first->caller != second->caller ? COMPARE(first->caller, second->caller)
                                           : COMPARE(first->callee, second->callee);
}

/* By stack, one more than the place of the call that it ends with, or 0. */
static uint32_t *list_calls(struct calls *calls, const struct profile *profile, const struct costs *costs, size_t kept,
                            const uint64_t *totals)
{
    /* Places count from 1 here, so that 0 can mean "left out". */
    uint32_t *place_of_key = memory_alloc(costs->key_count, sizeof *place_of_key);
    for (size_t i = 0; i < kept; i++)
        place_of_key[costs->items[i].key] = (uint32_t)i + 1;
    uint32_t *nearest = memory_alloc(profile_stack_count(profile), sizeof *nearest);
    uint32_t *edges = memory_alloc(profile_stack_count(profile), sizeof *edges);
    CLEANUP(map_deinit) struct map known = {0};
    for (stack_id id = 1; id < profile_stack_count(profile); id++) {
        struct stack stack = profile_stack(profile, id);
        uint32_t caller = nearest[stack.parent], callee = place_of_key[costs->key_of_frame[stack.frame]];
        nearest[id] = callee ? callee : caller;
        if (!caller || !callee || !totals[id])
            continue;
        uint64_t *edge = map_slot(&known, (uint64_t)caller << 32 | callee);
        if (!*edge) {
            ARRAY_PUSH(calls, (struct call){.caller = caller - 1, .callee = callee - 1});
            *edge = calls->count;
        }
        edges[id] = (uint32_t)*edge;
        calls->items[*edge - 1].indirect |=
            !place_of_key[costs->key_of_frame[profile_stack(profile, stack.parent).frame]];
    }
    free(nearest);
    free(place_of_key);
    return edges;
}

void calls_init(struct calls *calls, const struct profile *profile, const struct costs *costs, size_t kept)
{
    *calls = (struct calls){0};
    ARRAY_RESERVE(calls, 1);
    uint64_t *totals = profile_sum_subtrees(profile);
    uint32_t *edges = list_calls(calls, profile, costs, kept, totals);
    bool *outermost = outermost_stacks(profile, edges, calls->count + 1);
    for (stack_id id = 1; id < profile_stack_count(profile); id++)
        if (edges[id] && outermost[id])
            calls->items[edges[id] - 1].weight += totals[id];
    memory_sort(calls->items, calls->count, sizeof calls->items[0], compare_calls);
    free(outermost);
    free(edges);
    free(totals);
}

void calls_deinit(struct calls *calls)
{
    free(calls->items);
}
