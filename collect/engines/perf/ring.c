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

uint64_t rings_head(const struct rings *rings, size_t index)
{
    return __atomic_load_n(&rings->all.items[index].page->data_head, __ATOMIC_ACQUIRE);
}

uint64_t rings_tail(const struct rings *rings, size_t index)
{
    return __atomic_load_n(&rings->all.items[index].page->data_tail, __ATOMIC_RELAXED);
}

bool rings_is_filling(const struct rings *rings, size_t index)
{
    return rings_head(rings, index) - rings_tail(rings, index) > rings->size / 2;
}

const struct perf_event_header *rings_record(const struct rings *rings, size_t index, uint64_t position,
                                             struct buffer *scratch)
{
    const char *data = (const char *)rings->all.items[index].page + page_size();
    size_t offset = position & (rings->size - 1), before_end = rings->size - offset;
    const struct perf_event_header *record = (const void *)(data + offset);
    if (record->size <= before_end)
        return record;
    scratch->size = 0;
    buffer_append(scratch, record, before_end);
    buffer_append(scratch, data, record->size - before_end);
    return (const void *)scratch->data;
}

void rings_drain(struct rings *rings, size_t index, uint64_t end, ring_visitor *visitor, void *context)
{
    for (uint64_t tail = rings_tail(rings, index); tail != end;) {
        const struct perf_event_header *record = rings_record(rings, index, tail, &rings->scratch);
        tail += record->size;
        visitor(context, record);
        __atomic_store_n(&rings->all.items[index].page->data_tail, tail, __ATOMIC_RELEASE);
    }
}
