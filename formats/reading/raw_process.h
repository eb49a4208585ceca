/* A profile of gperftools or jemalloc lists stacks of raw addresses, and only then the mappings that give them a
 * meaning. This holds the stacks until then. */
#pragma once

#include "formats/model/transform.h"
#include "formats/reading/mappings.h"

struct raw_process {
    struct importer *importer;
    const char *profiler;
    const char *hidden_library; /* the frames of a file whose name starts so are left out; may be NULL */
    struct profile *stacks;
    struct mappings mappings;
    struct frame_list path; /* of the stack being read, the leaf first */
    uint64_t truncated;     /* samples */
};

void raw_process_init(struct raw_process *process, struct importer *importer, const char *profiler);
void raw_process_deinit(struct raw_process *process);

/* Adds the next caller to the stack being read. `address` is within its instruction. */
bool raw_process_push(struct raw_process *process, uint64_t address);
/* Ends that stack, as that of `sample`. One of `most_frames` frames is all that the profiler keeps, and is marked as
 * truncated. */
bool raw_process_count(struct raw_process *process, struct sample sample, size_t most_frames);
/* Reads the rest of the input as mappings, and adds the stacks to the importer's profile, as modules and offsets. */
bool raw_process_finish(struct raw_process *process);
