#include "render/analysis/gate/caller_path.h"

#include <stdlib.h>

bool caller_path_is_nameless(const struct profile *profile, string_id name)
{
    struct span text = profile_string(profile, name);
    return span_starts_with(text, SPAN("[")) && span_ends_with(text, SPAN("]"));
}

void caller_path_deinit(struct caller_path *path)
{
    free(path->calls.items);
}

static stack_id caller_of(const struct caller_path *path, stack_id id)
{
    do
        id = profile_stack(path->profile, id).parent;
    while (path->named_only && caller_path_is_nameless(path->profile, profile_stack_name(path->profile, id)));
    return id;
}

string_id caller_path_step(struct caller_path *path)
{
    size_t names = interner_count(&path->profile->strings);
    double *by_caller = memory_alloc(names, sizeof *by_caller);
    for (size_t i = 0; i < path->calls.count; i++) {
        struct caller_path_call *call = &path->calls.items[i];
        call->reached = caller_of(path, call->reached);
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
