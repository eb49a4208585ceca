#include "collect/engines/perf/stack_pages.h"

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

/* How far the stack goes on from `address`. What is mapped beyond it, or from a file, is not ours to read. */
static uint64_t rest_of_stack(uint32_t pid, uint32_t tid, uint64_t address)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    procfs_read(&text, "/proc/%u/task/%u/maps", pid, tid);
    struct perf_mapping mapping;
    for (struct span maps = buffer_span(&text); synthesize_next_mapping(&maps, &mapping);)
        if (address - 1 - mapping.start < mapping.size)
            return mapping.inode ? 0 : mapping.start + mapping.size - address;
    return 0;
}

void stack_pages_fill(struct stack_pages *pages, uint32_t pid, uint32_t tid, uint64_t end)
{
    if (pages->seen_ends.count == MAX_SEEN_ENDS)
        map_deinit(&pages->seen_ends);
    if ((*map_slot(&pages->seen_ends, map_hash(pid) ^ end / SMALLEST_PAGE))++)
        return;
    char bytes[PAGES_AT_ONCE];
    struct iovec places[PAGES_AT_ONCE];
    size_t count = 0;
    for (uint64_t rest = rest_of_stack(pid, tid, end); count < PAGES_AT_ONCE && count * SMALLEST_PAGE < rest; count++)
        places[count] = (struct iovec){(void *)(uintptr_t)(end + count * SMALLEST_PAGE), 1};
    /* Where this is not allowed, the stacks stay cut, and fold marks them. */
    process_vm_readv((pid_t)tid, &(struct iovec){bytes, count}, 1, places, count, 0);
}
