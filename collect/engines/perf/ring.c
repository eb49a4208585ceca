#include "collect/engines/perf/ring.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "collect/engines/perf/access.h"

static size_t page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

static void unmap_all(struct rings *rings)
{
    int cause = errno;
    for (size_t i = 0; i < rings->all.count; i++) {
        munmap(rings->all.items[i].page, page_size() + rings->size);
        close(rings->all.items[i].fd);
    }
    rings->all.count = 0;
    errno = cause;
}

static bool map_one(struct rings *rings, int cpu)
{
    struct perf_event_attr attr = access_idle_attr();
    attr.watermark = 1;
    attr.wakeup_watermark = (uint32_t)(rings->size / 4);
    int fd = access_open(&attr, 0, cpu, 0);
    if (fd < 0)
        return false;
    void *page = mmap(NULL, page_size() + rings->size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (page == MAP_FAILED) {
        int cause = errno;
        close(fd);
        errno = cause;
        return false;
    }
    ARRAY_PUSH(&rings->all, (struct ring){cpu, fd, page});
    return true;
}

bool rings_map(struct rings *rings, const int *cpus, size_t cpu_count, size_t size)
{
    for (rings->size = size; rings->size >= RING_MIN_SIZE; rings->size /= 2) {
        while (rings->all.count < cpu_count && map_one(rings, cpus[rings->all.count]))
            continue;
        if (rings->all.count == cpu_count)
            return true;
        unmap_all(rings);
        if (errno != EPERM && errno != ENOMEM)
            break;
    }
    return false;
}

void rings_deinit(struct rings *rings)
{
    unmap_all(rings);
    free(rings->all.items);
    buffer_deinit(&rings->scratch);
}

void rings_drain(struct rings *rings, size_t index, ring_visitor *visitor, void *context)
{
    struct perf_event_mmap_page *page = rings->all.items[index].page;
    const char *data = (const char *)page + page_size();
    uint64_t head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE);
    for (uint64_t tail = page->data_tail; tail != head;) {
        size_t offset = tail & (rings->size - 1), before_end = rings->size - offset;
        const struct perf_event_header *record = (const void *)(data + offset);
        size_t size = record->size;
        if (size > before_end) {
            rings->scratch.size = 0;
            buffer_append(&rings->scratch, record, before_end);
            buffer_append(&rings->scratch, data, size - before_end);
            record = (const void *)rings->scratch.data;
        }
        visitor(context, record);
        tail += size;
        __atomic_store_n(&page->data_tail, tail, __ATOMIC_RELEASE);
    }
}
