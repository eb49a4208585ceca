/* Finds the blocks that can be reached from some memory. Any aligned word that points at a block, or into it, counts.
 */
#pragma once

#include "collect/preload/core/ranges.h"
#include "collect/preload/heap/blocks.h"

struct reachability {
    struct pages blocks; /* struct block, by address */
    size_t count;
    struct pages pending; /* indices of the blocks that are reached but not yet scanned */
    size_t pending_count;
    struct ranges readable; /* one for each mapping */
    int pagemap;
};

/* The other threads must have stopped. Call reachability_deinit also after a failure. */
bool reachability_init(struct reachability *reach, const struct blocks *blocks);
void reachability_deinit(struct reachability *reach);

static inline struct block *reachability_block(const struct reachability *reach, size_t index)
{
    return (struct block *)reach->blocks.data + index;
}

void reachability_add_words(struct reachability *reach, const uint64_t *words, size_t count);
/* Skips whatever part cannot be read. */
void reachability_add_range(struct reachability *reach, uintptr_t start, uintptr_t end);
/* Follows the pointers from block to block, after which `is_reached` is final. */
void reachability_finish(struct reachability *reach);
