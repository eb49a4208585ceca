/* The list of mappings that ends a profile of gperftools or jemalloc: lines of /proc/PID/maps, or the brief "START-END:
 * PATH". */
#pragma once

#include "formats/reading/importer.h"

struct mapping {
    uint64_t start, limit, file_offset;
    module_id module;
};

/* The executable mappings that have a name. */
struct mappings {
    struct mapping *items;
    size_t count, capacity;
};

/* Reads to the end of the input, and adds the modules to the importer's profile, the program first.
 * Call mappings_deinit even if it fails. */
bool mappings_read(struct mappings *mappings, struct importer *importer);
void mappings_deinit(struct mappings *mappings);
/* The frame of an address in the process, for fold to name. */
frame_id mappings_add_frame(const struct mappings *mappings, struct profile *profile, uint64_t address);
