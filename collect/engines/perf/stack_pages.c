#include "collect/engines/perf/stack_pages.h"

#include <sys/mman.h>
#include <sys/uio.h>

#include "collect/system/procfs.h"
#include "collect/target/synthesize.h"

enum {
    SMALLEST_PAGE = 4096,
    PAGES_AT_ONCE = 64,
    MAX_SEEN_ENDS = 1 << 16,
};

void stack_pages_deinit(struct stack_pages *pages)
{
    map_deinit(&pages->seen_ends);
}

/* Returns whether it was seen before. */
static bool mark_seen(struct stack_pages *pages, uint32_t pid, uint64_t end)
{
    return (*map_slot(&pages->seen_ends, map_hash(pid) ^ end / SMALLEST_PAGE))++ > 0;
}

/* How far the stack goes on from `address`. What is mapped beyond it, or from a file, is not ours to read.
 * Most copies end with their mapping. All such ends are marked, or each of many threads would need the list again. */
static uint64_t rest_of_stack(struct stack_pages *pages, uint32_t pid, uint32_t tid, uint64_t address)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    procfs_read(&text, "/proc/%u/task/%u/maps", pid, tid);
    uint64_t rest = 0;
    struct perf_mapping mapping;
    for (struct span maps = buffer_span(&text); synthesize_next_mapping(&maps, &mapping);) {
        if (mapping.inode || !(mapping.protection & PROT_WRITE))
            continue;
        mark_seen(pages, pid, mapping.start + mapping.size);
        if (address - 1 - mapping.start < mapping.size)
            rest = mapping.start + mapping.size - address;
    }
    return rest;
}

void stack_pages_fill(struct stack_pages *pages, uint32_t pid, uint32_t tid, uint64_t end)
{
    if (pages->seen_ends.count >= MAX_SEEN_ENDS)
        map_deinit(&pages->seen_ends);
    if (mark_seen(pages, pid, end))
        return;
    uint64_t rest = rest_of_stack(pages, pid, tid, end);
    char bytes[PAGES_AT_ONCE];
    struct iovec places[PAGES_AT_ONCE];
    size_t count = 0;
    for (; count < PAGES_AT_ONCE && count * SMALLEST_PAGE < rest; count++)
        places[count] = (struct iovec){(void *)(uintptr_t)(end + count * SMALLEST_PAGE), 1};
    /* Where this is not allowed, the stacks stay cut, and fold marks them. */
    process_vm_readv((pid_t)tid, &(struct iovec){bytes, count}, 1, places, count, 0);
}
