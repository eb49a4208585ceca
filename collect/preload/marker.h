/* Finds the blocks that can be reached from some memory. Any aligned word that points at a block, or into it, counts.
 */
#pragma once

#include "collect/preload/blocks.h"
#include "collect/preload/ranges.h"

struct marker {
    struct pages blocks; /* struct block, by address */
    size_t count;
    struct pages pending; /* indices of the blocks that are reached but not yet scanned */
    size_t pending_count;
    struct ranges readable; /* one for each mapping */
    int pagemap;
};

/* The other threads must have stopped. Call marker_deinit also after a failure. */
bool marker_init(struct marker *marker, const struct blocks *blocks);
void marker_deinit(struct marker *marker);

static inline struct block *marker_block(const struct marker *marker, size_t index)
{
    return (struct block *)marker->blocks.data + index;
}

void marker_add_words(struct marker *marker, const uint64_t *words, size_t count);
/* Skips whatever part cannot be read. */
void marker_add_range(struct marker *marker, uintptr_t start, uintptr_t end);
/* Follows the pointers from block to block, after which `is_reached` is final. */
void marker_finish(struct marker *marker);
