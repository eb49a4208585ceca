/* The rows of an xctrace table. A value is spelled out once, as an element with an id, and is a ref to it after that.
 */
#pragma once

#include "formats/reading/importer.h"

struct xctrace_row {
    struct span table; /* its schema's name */
    bool has_time, in_cycles;
    uint64_t time; /* known for a ref only where the sink needs it, which spares a table of all times */
    uint64_t weight;
    string_id command, state;
    uint64_t pid, tid;
    const frame_id *frames; /* the leaf first */
    size_t frame_count;
};

/* Calls `take` for each whole row, and warns if the file is cut. `take` returns false after setting the error. */
bool xctrace_read_rows(struct importer *importer, bool (*take)(void *context, const struct xctrace_row *row),
                       void *context);
