/* Ranges of addresses with names. Starts zeroed: add, then sort once, then look up from any thread. */
#pragma once

#include "formats/core/arena.h"
#include "formats/core/memory.h"

struct symbol {
    uint64_t start, size;
    const char *name; /* outlives the table, or is in its arena */
    uint32_t rank;    /* of several at one address, the lowest is kept */
    bool is_open;     /* its size was not given, and reaches no further than the next symbol */
};

struct symbol_table {
    ARRAY(struct symbol) symbols;
    struct arena names;
};

void symbol_table_deinit(struct symbol_table *table);
void symbol_table_sort(struct symbol_table *table);
/* NULL if none holds the address. */
const struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t address);
