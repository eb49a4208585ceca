#include "collect/preload/leaks/reachability.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collect/preload/core/maps.h"
#include "collect/preload/machine.h"
#include "formats/core/bisect.h"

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

static void mark_reached(struct reachability *reach, size_t index)
{
    reachability_block(reach, index)->is_reached = true;
    ((size_t *)reach->pending.data)[reach->pending_count++] = index;
}

bool reachability_init(struct reachability *reach, const struct blocks *blocks)
{
    *reach = (struct reachability){.count = blocks->count, .pagemap = -1};
    if (!blocks_sort(blocks, &reach->blocks) || !pages_reserve(&reach->pending, reach->count * sizeof(size_t)) ||
        !find_readable(&reach->readable))
        return false;
    reach->pagemap = raw_open("/proc/thread-self/pagemap", O_RDONLY);
    for (size_t i = 0; i < reach->count; i++)
        if (reachability_block(reach, i)->is_root)
            mark_reached(reach, i);
    return true;
}

void reachability_deinit(struct reachability *reach)
{
    pages_deinit(&reach->blocks);
    pages_deinit(&reach->pending);
    pages_deinit(&reach->readable.items);
    raw_close(reach->pagemap);
}

void reachability_add_words(struct reachability *reach, const uint64_t *words, size_t count)
{
    if (reach->count == 0)
        return;
    const struct block *last = reachability_block(reach, reach->count - 1);
    struct range all = {.start = reachability_block(reach, 0)->address, .end = last->address + last->size + 1};
    for (size_t i = 0; i < count; i++) {
        uintptr_t word = words[i];
        if (!range_holds(all, word))
            continue;
        size_t index = BISECT(reach->count, at, reachability_block(reach, at)->address <= word) - 1;
        const struct block *block = reachability_block(reach, index);
        if (!block->is_reached && (word - block->address < block->size || word == block->address))
            mark_reached(reach, index);
    }
}

static void scan(struct reachability *reach, uintptr_t start, uintptr_t end)
{
    start = (start + sizeof(uint64_t) - 1) & ~(sizeof(uint64_t) - 1);
    if (start < end)
        reachability_add_words(reach, (const uint64_t *)start, (end - start) / sizeof(uint64_t));
}

/* Runtimes reserve far more than they use, and reading it all would take minutes. */
static void scan_touched_pages(struct reachability *reach, uintptr_t start, uintptr_t end)
{
    while (start < end) {
        uint64_t entries[PAGEMAP_BATCH];
        long size =
            syscall(SYS_pread64, reach->pagemap, entries, sizeof entries, start / MACHINE_PAGE_BYTES * sizeof *entries);
        if (size < (long)sizeof *entries)
            break;
        for (size_t i = 0; i < (size_t)size / sizeof *entries && start < end; i++) {
            uintptr_t page_end = machine_page_up(start + 1);
            if (entries[i] & PAGE_PRESENT_OR_SWAPPED)
                scan(reach, start, page_end < end ? page_end : end);
            start = page_end;
        }
    }
    scan(reach, start, end);
}

void reachability_add_range(struct reachability *reach, uintptr_t start, uintptr_t end)
{
    for (size_t i = ranges_after(&reach->readable, start); i < reach->readable.count; i++) {
        const struct range *mapping = ranges_at(&reach->readable, i);
        uintptr_t from = mapping->start > start ? mapping->start : start, to = mapping->end < end ? mapping->end : end;
        if (from >= to)
            break;
        if (to - from >= SPARSE_FROM)
            scan_touched_pages(reach, from, to);
        else
            scan(reach, from, to);
    }
}

void reachability_finish(struct reachability *reach)
{
    while (reach->pending_count) {
        const struct block *block = reachability_block(reach, ((size_t *)reach->pending.data)[--reach->pending_count]);
        reachability_add_range(reach, block->address, block->address + block->size);
    }
}
