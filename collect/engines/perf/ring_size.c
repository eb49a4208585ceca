#include "collect/engines/perf/ring_size.h"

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

uint32_t ring_size_stack_bytes(uint64_t rate, size_t ring_size)
{
    uint32_t bytes = UINT16_MAX + 1;
    while (bytes > SMALLEST_STACK && rate * bytes * NEEDED_MS / 1000 > ring_size)
        bytes /= 2;
    return bytes < PERF_RECORD_MAX_SIZE ? bytes : PERF_RECORD_MAX_SIZE;
}
