#include "render/diff/route.h"

#include <stdlib.h>

bool route_is_nameless(const struct profile *profile, string_id name)
{
    struct span text = profile_string(profile, name);
    return span_starts_with(text, SPAN("[")) && span_ends_with(text, SPAN("]"));
}

struct route route_start(const struct profile *profile, string_id name, double least, bool named_only)
{
    stack_id *callers = memory_alloc(profile_stack_count(profile), sizeof *callers);
    for (stack_id id = 1; id < profile_stack_count(profile); id++) {
        stack_id parent = profile_stack(profile, id).parent;
        bool is_passed = named_only && route_is_nameless(profile, profile_stack_name(profile, parent));
        callers[id] = is_passed ? callers[parent] : parent;
    }
    return (struct route){.profile = profile, .name = name, .least = least, .callers = callers};
}

void route_deinit(struct route *route)
{
    free(route->calls.items);
    free(route->callers);
}

string_id route_step(struct route *route)
{
    size_t names = interner_count(&route->profile->strings);
    double *by_caller = memory_alloc(names, sizeof *by_caller);
    for (size_t i = 0; i < route->calls.count; i++) {
        struct route_call *call = &route->calls.items[i];
        call->reached = route->callers[call->reached];
        by_caller[profile_stack_name(route->profile, call->reached)] += call->growth;
    }
    string_id best = 0;
    for (string_id caller = 1; caller < names; caller++)
        if (by_caller[caller] > by_caller[best])
            best = caller;
    route->name = best != route->name && by_caller[best] >= route->least ? best : 0;
    free(by_caller);
    for (size_t i = 0; i < route->calls.count; i++)
        if (profile_stack_name(route->profile, route->calls.items[i].reached) != route->name)
            route->calls.items[i] = (struct route_call){0};
    return route->name;
}
