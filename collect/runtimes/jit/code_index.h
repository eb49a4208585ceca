/* Finds the piece of generated code around an address. Every word of every sample is looked up, and most miss. */
#pragma once

#include "formats/core/map.h"
#include "formats/core/span.h"

struct indexed_code {
    uint64_t start, end;
    bool is_described;
    uint64_t stamp, checked_round; /* the row's to use */
    char name[];
};

/* Starts zeroed. */
struct code_index {
    struct map pages;
};

void code_index_deinit(struct code_index *index);
/* Frees whatever the range overlaps. NULL if it is empty, or too large to be code. */
struct indexed_code *code_index_add(struct code_index *index, uint64_t start, uint64_t size, struct span name);
struct indexed_code *code_index_find(const struct code_index *index, uint64_t address);
