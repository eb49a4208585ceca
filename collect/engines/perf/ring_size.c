#include "collect/engines/perf/ring_size.h"

#include <sys/resource.h>
#include <unistd.h>

#include "collect/engines/perf/ring.h"
#include "collect/system/procfs.h"
#include "formats/recording/writer.h"

/* Milliseconds of samples that a ring should hold, and must hold. */
#define WANTED_MS 200
#define NEEDED_MS 30

#define SMALLEST_RING ((size_t)512 << 10)
#define LARGEST_RING ((size_t)64 << 20)
#define ALL_RINGS ((size_t)256 << 20)
/* What a CPU may have however many there are. */
#define FAIR_RING ((size_t)2 << 20)
#define SAMPLE_WITHOUT_STACK 512
#define SMALLEST_STACK 8192

size_t ring_size_for_rate(uint64_t rate, uint32_t stack_bytes, size_t cpu_count)
{
    uint64_t wanted = rate * (stack_bytes + SAMPLE_WITHOUT_STACK) * WANTED_MS / 1000;
    size_t size = SMALLEST_RING;
    while (size < wanted && size < LARGEST_RING && (size < FAIR_RING || 2 * size * cpu_count <= ALL_RINGS))
        size *= 2;
    return size;
}

/* The kernel charges rings to the user's allowance until that is spent, and then to the process's limit. So the second
 * process has its limit, and what the first has left of the allowance. */
size_t ring_size_for_twins(size_t size, size_t cpu_count)
{
    struct rlimit limit;
    if (geteuid() == 0 || getrlimit(RLIMIT_MEMLOCK, &limit) != 0)
        return size;
    uint64_t own = limit.rlim_cur / cpu_count;
    uint64_t allowance = (uint64_t)procfs_number("/proc/sys/kernel/perf_event_mlock_kb", 0) << 10;
    uint64_t most = own > allowance ? own : (own + allowance) / 2;
    while (size > RING_MIN_SIZE && size + (size_t)getpagesize() > most)
        size /= 2;
    return size;
}

uint32_t ring_size_stack_bytes(uint64_t rate, size_t ring_size)
{
    uint32_t bytes = UINT16_MAX + 1;
    while (bytes > SMALLEST_STACK && rate * bytes * NEEDED_MS / 1000 > ring_size)
        bytes /= 2;
    return bytes < PERF_RECORD_MAX_SIZE ? bytes : PERF_RECORD_MAX_SIZE;
}
