/* The kernel's ring buffers, one for each CPU, into which all of a sampler's events write. */
#pragma once

#include "formats/core/buffer.h"
#include "formats/core/error.h"
#include "formats/recording/layout.h"

#define RING_MIN_SIZE ((size_t)64 << 10)

struct ring {
    int cpu;
    /* An idle event on this process. Were it one of the target's, it would hang up when that thread exits. */
    int fd;
    struct perf_event_mmap_page *page;
};

/* Starts zeroed. */
struct rings {
    ARRAY(struct ring) all;
    size_t size; /* of each one's data */
    struct buffer scratch;
};

/* The record is valid during the call. */
typedef void ring_visitor(void *context, const struct perf_event_header *record);

/* Maps rings of `size` bytes, a power of two, or of the most that the limit on locked memory allows. Each becomes
 * readable when it is a quarter full. Sets errno on failure. */
bool rings_map(struct rings *rings, const int *cpus, size_t cpu_count, size_t size);
void rings_deinit(struct rings *rings);
/* Positions count the bytes that a ring has ever held. It holds those from its tail up to its head. */
uint64_t rings_head(const struct rings *rings, size_t index);
uint64_t rings_tail(const struct rings *rings, size_t index);
/* Whether it is half full, which it is only if its drain is late. */
bool rings_is_filling(const struct rings *rings, size_t index);
/* One that wraps around the ring's end is copied to `scratch`. */
const struct perf_event_header *rings_record(const struct rings *rings, size_t index, uint64_t position,
                                             struct buffer *scratch);
/* Visits and frees the records before the position `end`. */
void rings_drain(struct rings *rings, size_t index, uint64_t end, ring_visitor *visitor, void *context);
