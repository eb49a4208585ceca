#include "render/analysis/gate/caller_path.h"

#include <stdlib.h>

bool caller_path_is_nameless(const struct profile *profile, string_id name)
{
    struct span text = profile_string(profile, name);
    return span_starts_with(text, SPAN("[")) && span_ends_with(text, SPAN("]"));
}

struct caller_path caller_path_start(const struct profile *profile, string_id name, double least, bool named_only)
{
    stack_id *callers = memory_alloc(profile_stack_count(profile), sizeof *callers);
    for (stack_id id = 1; id < profile_stack_count(profile); id++) {
        stack_id parent = profile_stack(profile, id).parent;
        bool is_passed = named_only && caller_path_is_nameless(profile, profile_stack_name(profile, parent));
        callers[id] = is_passed ? callers[parent] : parent;
    }
    return (struct caller_path){.profile = profile, .name = name, .least = least, .callers = callers};
}

void caller_path_deinit(struct caller_path *path)
{
    free(path->calls.items);
    free(path->callers);
}

string_id caller_path_step(struct caller_path *path)
{
    size_t names = interner_count(&path->profile->strings);
    double *by_caller = memory_alloc(names, sizeof *by_caller);
    for (size_t i = 0; i < path->calls.count; i++) {
        struct caller_path_call *call = &path->calls.items[i];
        call->reached = path->callers[call->reached];
        by_caller[profile_stack_name(path->profile, call->reached)] += call->growth;
    }
    string_id best = 0;
    for (string_id caller = 1; caller < names; caller++)
        if (by_caller[caller] > by_caller[best])
            best = caller;
    path->name = best != path->name && by_caller[best] >= path->least ? best : 0;
    free(by_caller);
    for (size_t i = 0; i < path->calls.count; i++)
        if (profile_stack_name(path->profile, path->calls.items[i].reached) != path->name)
            path->calls.items[i] = (struct caller_path_call){0};
    return path->name;
}
