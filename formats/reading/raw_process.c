#include "formats/reading/raw_process.h"

#include <stdlib.h>

#include "formats/reading/mappings.h"

void raw_process_init(struct raw_process *process, struct importer *importer)
{
    *process = (struct raw_process){.importer = importer, .stacks = profile_create()};
    importer->profile->facts.root = ROOT_NONE;
}

void raw_process_deinit(struct raw_process *process)
{
    profile_destroy(process->stacks);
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
    const struct frame *frame = profile_frame(from, id);
    ARRAY_PUSH(out, frame->lookup == LOOKUP_NONE ? profile_import_frame(into, from, frame)
                                                 : mappings_add_frame(context, into, frame->address));
}

bool raw_process_finish(struct raw_process *process)
{
    struct importer *importer = process->importer;
    CLEANUP(mappings_deinit) struct mappings mappings;
    if (!mappings_read(&mappings, importer))
        return false;
    stack_id *targets = profile_import_stacks(importer->profile, process->stacks, place_frame, &mappings);
    profile_import_weights(importer->profile, process->stacks, targets);
    free(targets);
    /* These are not put in the facts, which would also state how many stacks are whole: that is not known. */
    if (process->truncated)
        diagnostics_warn(importer->diagnostics,
                         "%s: %llu samples have as many frames as gperftools keeps, and are marked " TRUNCATED_NAME,
                         input_name(importer->input), (unsigned long long)process->truncated);
    return true;
}
