#include "collect/runtimes/jit/code_index.h"

#include <stdlib.h>

#include "formats/recording/jit_code.h"

#define PAGE_OF(address) ((address) >> 12)

/* The code that touches one page. */
struct page {
    struct indexed_code **items;
    size_t count, capacity;
};

static struct page *page_of(const struct code_index *index, uint64_t number)
{
    return (struct page *)map_get(&index->pages, number);
}

static void drop(struct code_index *index, struct indexed_code *code)
{
    for (uint64_t number = PAGE_OF(code->start); number <= PAGE_OF(code->end - 1); number++) {
        struct page *page = page_of(index, number);
        for (size_t i = 0; page && i < page->count; i++)
            if (page->items[i] == code)
                page->items[i] = page->items[--page->count];
    }
    free(code);
}

static struct indexed_code *first_overlap(const struct page *page, uint64_t start, uint64_t end)
{
    for (size_t i = 0; page && i < page->count; i++)
        if (page->items[i]->start < end && start < page->items[i]->end)
            return page->items[i];
    return NULL;
}

void code_index_deinit(struct code_index *index)
{
    struct map_entry entry;
    for (size_t position = 0; map_next(&index->pages, &position, &entry);)
        for (struct indexed_code *code; (code = first_overlap((struct page *)entry.value, 0, UINT64_MAX));)
            drop(index, code);
    for (size_t position = 0; map_next(&index->pages, &position, &entry);) {
        free(((struct page *)entry.value)->items);
        free((void *)entry.value);
    }
    map_deinit(&index->pages);
}

struct indexed_code *code_index_add(struct code_index *index, uint64_t start, uint64_t size, struct span name)
{
    if (size == 0 || size > JIT_LARGEST_PART || start + size < start)
        return NULL;
    struct indexed_code *code = memory_alloc(1, sizeof *code + name.size + 1);
    code->start = start;
    code->end = start + size;
    memcpy(code->name, name.data, name.size);
    for (uint64_t number = PAGE_OF(start); number <= PAGE_OF(code->end - 1); number++) {
        uint64_t *slot = map_slot(&index->pages, number);
        *slot = *slot ?: (uintptr_t)memory_alloc(1, sizeof(struct page));
        struct page *page = (struct page *)*slot;
        for (struct indexed_code *old; (old = first_overlap(page, start, code->end));)
            drop(index, old);
        ARRAY_PUSH(page, code);
    }
    return code;
}

struct indexed_code *code_index_find(const struct code_index *index, uint64_t address)
{
    return first_overlap(page_of(index, PAGE_OF(address)), address, address + 1);
}
