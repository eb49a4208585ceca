#include "collect/preload/marker.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collect/preload/machine.h"
#include "collect/preload/maps.h"

/* From this size on, it pays to ask the kernel which pages have ever been touched. */
#define SPARSE_FROM ((uintptr_t)1 << 20)
#define PAGEMAP_BATCH 256
#define PAGE_PRESENT_OR_SWAPPED (UINT64_C(3) << 62)

static bool find_readable(struct ranges *readable)
{
    struct pages text = {0};
    bool done = maps_read(&text);
    const char *rest = text.data;
    for (struct maps_line line; done && maps_next(&rest, &line);)
        done = !line.readable || ranges_add(readable, line.range);
    pages_deinit(&text);
    return done;
}

static void reach(struct marker *marker, size_t index)
{
    marker_block(marker, index)->is_reached = true;
    ((size_t *)marker->pending.data)[marker->pending_count++] = index;
}

bool marker_init(struct marker *marker, const struct blocks *blocks)
{
    *marker = (struct marker){.count = blocks->count, .pagemap = -1};
    if (!blocks_sort(blocks, &marker->blocks) || !pages_reserve(&marker->pending, marker->count * sizeof(size_t)) ||
        !find_readable(&marker->readable))
        return false;
    marker->pagemap = raw_open("/proc/thread-self/pagemap", O_RDONLY);
    for (size_t i = 0; i < marker->count; i++)
        if (marker_block(marker, i)->is_root)
            reach(marker, i);
    return true;
}

void marker_deinit(struct marker *marker)
{
    pages_deinit(&marker->blocks);
    pages_deinit(&marker->pending);
    pages_deinit(&marker->readable.items);
    raw_close(marker->pagemap);
}

/* The last block that starts at or before the address. */
static size_t block_before(const struct marker *marker, uintptr_t address)
{
    size_t low = 0;
    for (size_t count = marker->count; count > 1; count -= count / 2)
        low += marker_block(marker, low + count / 2)->address <= address ? count / 2 : 0;
    return low;
}

void marker_add_words(struct marker *marker, const uint64_t *words, size_t count)
{
    if (marker->count == 0)
        return;
    const struct block *last = marker_block(marker, marker->count - 1);
    struct range all = {.start = marker_block(marker, 0)->address, .end = last->address + last->size + 1};
    for (size_t i = 0; i < count; i++) {
        uintptr_t word = words[i];
        if (!range_holds(all, word))
            continue;
        size_t index = block_before(marker, word);
        const struct block *block = marker_block(marker, index);
        if (!block->is_reached && (word - block->address < block->size || word == block->address))
            reach(marker, index);
    }
}

static void scan(struct marker *marker, uintptr_t start, uintptr_t end)
{
    start = (start + sizeof(uint64_t) - 1) & ~(sizeof(uint64_t) - 1);
    if (start < end)
        marker_add_words(marker, (const uint64_t *)start, (end - start) / sizeof(uint64_t));
}

/* Runtimes reserve far more than they use, and reading it all would take minutes. */
static void scan_touched_pages(struct marker *marker, uintptr_t start, uintptr_t end)
{
    while (start < end) {
        uint64_t entries[PAGEMAP_BATCH];
        long size = syscall(SYS_pread64, marker->pagemap, entries, sizeof entries,
                            start / MACHINE_PAGE_BYTES * sizeof *entries);
        if (size < (long)sizeof *entries)
            break;
        for (size_t i = 0; i < (size_t)size / sizeof *entries && start < end; i++) {
            uintptr_t page_end = machine_page_up(start + 1);
            if (entries[i] & PAGE_PRESENT_OR_SWAPPED)
                scan(marker, start, page_end < end ? page_end : end);
            start = page_end;
        }
    }
    scan(marker, start, end);
}

void marker_add_range(struct marker *marker, uintptr_t start, uintptr_t end)
{
    for (size_t i = ranges_after(&marker->readable, start); i < marker->readable.count; i++) {
        const struct range *mapping = ranges_at(&marker->readable, i);
        uintptr_t from = mapping->start > start ? mapping->start : start, to = mapping->end < end ? mapping->end : end;
        if (from >= to)
            break;
        if (to - from >= SPARSE_FROM)
            scan_touched_pages(marker, from, to);
        else
            scan(marker, from, to);
    }
}

void marker_finish(struct marker *marker)
{
    while (marker->pending_count) {
        const struct block *block = marker_block(marker, ((size_t *)marker->pending.data)[--marker->pending_count]);
        marker_add_range(marker, block->address, block->address + block->size);
    }
}
