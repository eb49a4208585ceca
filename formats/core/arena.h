/* Many small allocations that are released together and never move. Starts zeroed. One thread at a time. */
#pragma once

#include "formats/core/span.h"

struct arena {
    struct arena_block *blocks;
    char *next;
    size_t left;
};

void arena_deinit(struct arena *arena);
/* Zeroed, and aligned to 8 bytes. */
void *arena_alloc(struct arena *arena, size_t size) __attribute__((returns_nonnull));
/* A copy with a NUL after it. */
char *arena_copy(struct arena *arena, struct span text) __attribute__((returns_nonnull));
