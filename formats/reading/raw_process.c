#include "formats/reading/raw_process.h"

#include <stdlib.h>

void raw_process_init(struct raw_process *process, struct importer *importer, const char *profiler)
{
    *process = (struct raw_process){.importer = importer, .profiler = profiler, .stacks = profile_create()};
    importer->profile->facts.root = ROOT_NONE;
}

void raw_process_deinit(struct raw_process *process)
{
    profile_destroy(process->stacks);
    mappings_deinit(&process->mappings);
    free(process->path.items);
}

bool raw_process_push(struct raw_process *process, uint64_t address)
{
    struct frame frame = {.address = address, .has_address = true, .lookup = LOOKUP_NAME};
    ARRAY_PUSH(&process->path, profile_add_frame(process->stacks, &frame));
    return importer_may_descend(process->importer, process->path.count);
}

bool raw_process_count(struct raw_process *process, struct sample sample, size_t most_frames)
{
    struct profile *stacks = process->stacks;
    if (process->path.count == most_frames) {
        ARRAY_PUSH(&process->path, profile_add_named(stacks, SPAN(TRUNCATED_NAME), FRAME_NATIVE));
        process->truncated += sample.count;
    }
    if (process->path.count == 0)
        ARRAY_PUSH(&process->path, profile_add_named(stacks, SPAN(UNKNOWN_NAME), FRAME_NATIVE));
    while (process->path.count)
        sample.stack = profile_add_stack(stacks, sample.stack, process->path.items[--process->path.count]);
    if (sink_takes(process->importer->sink, &sample))
        sink_add_to(process->importer->sink, stacks, &sample);
    return profile_check(stacks, process->importer->error);
}

static void place_frame(void *context, struct profile *into, const struct profile *from, frame_id id,
                        struct frame_list *out)
{
    const struct raw_process *process = context;
    const struct frame *frame = profile_frame(from, id);
    frame_id placed = frame->lookup == LOOKUP_NONE ? profile_import_frame(into, from, frame)
                                                   : mappings_add_frame(&process->mappings, into, frame->address);
    struct span path = profile_string(into, profile_module(into, profile_frame(into, placed)->module)->path);
    if (!process->hidden_library || !span_starts_with(span_basename(path), span_of(process->hidden_library)))
        ARRAY_PUSH(out, placed);
}

bool raw_process_finish(struct raw_process *process)
{
    struct importer *importer = process->importer;
    if (!mappings_read(&process->mappings, importer))
        return false;
    stack_id *targets = profile_import_stacks(importer->profile, process->stacks, place_frame, process);
    for (stack_id id = 1; id < profile_stack_count(process->stacks); id++)
        if (targets[id] == ROOT_STACK && profile_weight(process->stacks, id))
            targets[id] = importer_marker(importer, ROOT_STACK, UNKNOWN_NAME);
    profile_import_weights(importer->profile, process->stacks, targets);
    free(targets);
    /* These are not put in the facts, which would also state how many stacks are whole: that is not known. */
    if (process->truncated)
        diagnostics_warn(importer->diagnostics,
                         "%s: %llu samples have as many frames as %s keeps, and are marked " TRUNCATED_NAME,
                         input_name(importer->input), (unsigned long long)process->truncated, process->profiler);
    return true;
}
