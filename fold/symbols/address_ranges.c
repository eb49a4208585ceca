#include "fold/symbols/address_ranges.h"

#include "formats/core/bisect.h"
#include "formats/core/memory.h"

/* How far back to look for a range that encloses later ones. */
enum {
    MAX_OVERLAPS = 16
};

size_t address_ranges_add(struct address_ranges *ranges, Dwarf_Die *die, size_t index)
{
    size_t before = ranges->count;
    Dwarf_Addr base, start, end;
    /* Linkers point the entries of discarded code at 0 or 1. */
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;)
        if (start > 1 && start < end)
            ARRAY_PUSH(ranges, (struct address_range){start, end, index});
    return ranges->count - before;
}

/* Of equal ranges the first one met stands last, where a search looks first: the linker keeps the first copy. */
static int compare_ranges(const void *left, const void *right)
{
    const struct address_range *a = left, *b = right;
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(b->index, a->index);
}

void address_ranges_sort(struct address_ranges *ranges)
{
    memory_sort(ranges->items, ranges->count, sizeof *ranges->items, compare_ranges);
}

const struct address_range *address_ranges_find(const struct address_ranges *ranges, uint64_t address)
{
    size_t low = BISECT(ranges->count, i, ranges->items[i].start <= address);
    for (size_t back = 1; back <= low && back <= MAX_OVERLAPS; back++)
        if (address < ranges->items[low - back].end)
            return &ranges->items[low - back];
    return NULL;
}
