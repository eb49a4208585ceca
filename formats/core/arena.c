#include "formats/core/arena.h"

#include <stdlib.h>

#include "formats/core/memory.h"

struct arena_block {
    struct arena_block *previous;
    size_t size;
    char bytes[];
};

enum {
    FIRST_BLOCK = 4 << 10,
    LARGEST_BLOCK = 1 << 20
};

void arena_deinit(struct arena *arena)
{
    for (struct arena_block *block = arena->blocks, *previous; block; block = previous) {
        previous = block->previous;
        free(block);
    }
    *arena = (struct arena){0};
}

void *arena_alloc(struct arena *arena, size_t size)
{
    if (size > SIZE_MAX / 2)
        memory_exhausted();
    size = (size + 7) & ~(size_t)7;
    if (!arena->blocks || size > arena->left) {
        size_t usual = arena->blocks ? 2 * arena->blocks->size : FIRST_BLOCK;
        usual = usual < LARGEST_BLOCK ? usual : LARGEST_BLOCK;
        arena->left = size > usual ? size : usual;
        struct arena_block *block = memory_alloc(1, sizeof *block + arena->left);
        block->previous = arena->blocks;
        block->size = arena->left;
        arena->blocks = block;
        arena->next = block->bytes;
    }
    arena->next += size;
    arena->left -= size;
    return arena->next - size;
}

char *arena_copy(struct arena *arena, struct span text)
{
    char *copy = arena_alloc(arena, text.size + 1);
    if (text.size)
        memcpy(copy, text.data, text.size);
    return copy;
}
