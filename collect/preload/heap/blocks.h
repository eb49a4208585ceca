/* The tracked blocks that are in use, by address. Starts zeroed. */
#pragma once

#include <stdint.h>

#include "collect/preload/core/raw.h"

struct block {
    uintptr_t address; /* 0 in a free slot */
    size_t size;
    uint32_t stack;  /* 0 for a block that is only scanned, not reported */
    bool is_root;    /* the loader's own: thread-local storage, whose owners are not all in sight */
    bool is_reached; /* by the leak check */
};

struct blocks {
    struct pages slots;
    size_t slot_count, count;
};

/* NULL where there is none. Valid until the next change. */
struct block *blocks_find(const struct blocks *blocks, uintptr_t address);
/* The address must be new. False for lack of memory. */
bool blocks_add(struct blocks *blocks, struct block block);
void blocks_remove(struct blocks *blocks, struct block *block);
/* Fills `sorted` with copies of all blocks, in order of address. False for lack of memory. */
bool blocks_sort(const struct blocks *blocks, struct pages *sorted);
