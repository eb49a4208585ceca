#include "formats/core/memory.h"

#include <errno.h>
#include <malloc.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    HUGE_BLOCK = 4 << 20,
    KEPT_HEAP = 32 << 20
};

void memory_exhausted(void)
{
    fprintf(stderr, "%s: out of memory; allow it more, or split the input\n", program_invocation_short_name);
    _exit(1);
}

static void *checked(void *block)
{
    if (!block)
        memory_exhausted();
    return block;
}

/* Large tables are read at random, and their page faults and TLB misses are much of the cost. The advice covers the
 * block's pages whole, since a mapping that it splits can no longer be grown in place. */
static void *with_huge_pages(void *block, size_t size)
{
    if (size >= HUGE_BLOCK) {
        uintptr_t page = (uintptr_t)getpagesize(), start = (uintptr_t)block & -page;
        madvise((void *)start, (uintptr_t)block + malloc_usable_size(block) - start, MADV_HUGEPAGE);
    }
    return block;
}

void memory_favour_speed(void)
{
#ifdef M_ARENA_MAX
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_MMAP_THRESHOLD, KEPT_HEAP);
    mallopt(M_TRIM_THRESHOLD, 4 * KEPT_HEAP);
    /* The heap grows to hold this block, and keeps the advice when the block is freed. */
    void *volatile block = malloc(KEPT_HEAP - HUGE_BLOCK);
    free(block ? with_huge_pages(block, KEPT_HEAP) : NULL);
#endif
}

void *memory_alloc(size_t count, size_t size)
{
    return with_huge_pages(checked(calloc(count ? count : 1, size ? size : 1)), count * size);
}

void *memory_resize(void *block, size_t count, size_t size)
{
    return with_huge_pages(checked(reallocarray(block, count ? count : 1, size ? size : 1)), count * size);
}

char *memory_copy(const void *data, size_t size)
{
    char *copy = memory_alloc(size + 1, 1);
    if (size)
        memcpy(copy, data, size);
    return copy;
}

char *memory_format(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    return checked(size < 0 ? NULL : text);
}

void *memory_grow_slowly(void *items, size_t *capacity, size_t wanted, size_t size)
{
    size_t doubled = *capacity < 8 ? 16 : *capacity * 2;
    *capacity = wanted > doubled ? wanted : doubled;
    return memory_resize(items, *capacity, size);
}

void memory_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    if (count > 1)
        qsort(items, count, size, compare);
}
