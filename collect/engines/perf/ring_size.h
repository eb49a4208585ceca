/* How large the rings should be, and how much stack a sample may then copy. In a ring every sample takes the full size
 * of its copy, however little of it is filled. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* A power of two, for `rate` samples a second on each CPU. */
size_t ring_size_for_rate(uint64_t rate, uint32_t stack_bytes, size_t cpu_count);
/* At most `size`, and small enough that two processes of this user can each lock that much for every CPU. */
size_t ring_size_for_twins(size_t size, size_t cpu_count);
/* The largest copy with which a ring of this size outlasts an ordinary wait for the CPU. */
uint32_t ring_size_stack_bytes(uint64_t rate, size_t ring_size);
