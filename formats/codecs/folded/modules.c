#include "formats/codecs/folded/modules.h"

#include <stdlib.h>

#include "formats/core/map.h"
#include "formats/model/transform.h"

#define AMBIGUOUS UINT64_MAX

bool folded_module_is_bare(const struct profile *profile, const struct module *module)
{
    return !module->build_id && !span_find(profile_string(profile, module->path), SPAN("/"));
}

static void map_linked(void *listed, struct profile *into, const struct profile *from, frame_id id,
                       struct frame_list *out)
{
    struct frame frame = *profile_frame(from, id);
    const struct module *module = profile_module(from, frame.module);
    uint64_t target = frame.module && folded_module_is_bare(from, module) ? map_get(listed, module->path) : 0;
    if (target && target != AMBIGUOUS)
        frame.module = (module_id)target;
    ARRAY_PUSH(out, profile_import_frame(into, from, &frame));
}

void folded_modules_link(struct profile **profile)
{
    struct profile *from = *profile;
    CLEANUP(map_deinit) struct map listed = {0}; /* by the string id of the path's last part */
    bool has_bare = false;
    for (module_id id = 1; id < profile_module_count(from); id++) {
        const struct module *module = profile_module(from, id);
        string_id name = interner_find(&from->strings, span_basename(profile_string(from, module->path)));
        if (folded_module_is_bare(from, module)) {
            has_bare = true;
        } else if (name) {
            uint64_t *slot = map_slot(&listed, name);
            *slot = *slot ? AMBIGUOUS : id;
        }
    }
    if (has_bare && listed.count) {
        *profile = profile_map_frames(from, map_linked, &listed);
        profile_destroy(from);
    }
}

static void map_bare(void *unused, struct profile *into, const struct profile *from, frame_id id,
                     struct frame_list *out)
{
    (void)unused;
    struct frame frame = *profile_frame(from, id);
    struct span name = span_basename(profile_string(from, profile_module(from, frame.module)->path));
    frame.name = profile_add_string(into, profile_string(from, frame.name));
    frame.file = profile_add_string(into, profile_string(from, frame.file));
    frame.module = profile_add_module(into, name, SPAN(""));
    ARRAY_PUSH(out, profile_add_frame(into, &frame));
}

void folded_modules_forget(struct profile **profile)
{
    struct profile *from = *profile;
    if (profile_module_count(from) == 1)
        return;
    *profile = profile_create();
    (*profile)->facts = from->facts;
    stack_id *targets = profile_import_stacks(*profile, from, map_bare, NULL);
    profile_import_weights(*profile, from, targets);
    free(targets);
    profile_destroy(from);
}
