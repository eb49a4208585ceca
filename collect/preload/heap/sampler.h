/* Chooses the allocations to record. Every byte is equally likely to be picked, independently of all others, so a block
 * of s bytes is recorded with probability 1 - exp(-s / rate), whatever came before it. Starts zeroed. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct sampler {
    uint64_t bytes_left; /* up to and including the next byte that is picked */
    uint64_t random;
};

/* The common case. An empty block counts as one byte. */
static inline bool sampler_skips(struct sampler *sampler, size_t size)
{
    size += size == 0;
    if (size >= sampler->bytes_left)
        return false;
    sampler->bytes_left -= size;
    return true;
}

/* For a block that was not skipped: whether to record it. */
bool sampler_picks(struct sampler *sampler, size_t size, uint64_t rate);
