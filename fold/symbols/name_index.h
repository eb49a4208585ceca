/* Finding a function in its file from its name and its address in a process. Files are loaded at the start of a page,
 * so the address's low bits tell namesakes apart. Starts zeroed, and serves one binary. */
#pragma once

#include "fold/symbols/binary.h"
#include "formats/core/interner.h"

struct name_index {
    struct interner keys;
    ARRAY(uint64_t) starts; /* by key; 0 where two functions share it */
};

void name_index_deinit(struct name_index *index);
/* The address that the file's symbols give to the function that was loaded at `loaded`, or 0. `name` may follow a
 * return type. */
uint64_t name_index_find(struct name_index *index, struct binary *binary, struct span name, uint64_t loaded);
