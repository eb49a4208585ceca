/* Captures a runtime's frames at the instant of each sample, with no signal to the program and no tracing of it.
 *
 * Each CPU gets a thread of ours, its follower, which the kernel wakes at every sample there. Being tied to that CPU,
 * the follower takes it from the thread that was sampled, which so stands still while it is read:
 *
 *     program    ------------x            x------------
 *     follower         sample `-> capture -'
 *
 * The scheduler owes us none of this. So a capture counts only if the thread's native stack is afterwards still as the
 * sample has it. The followers exist only while a runtime wants captures. */
#pragma once

#include "collect/engines/engine.h"
#include "collect/engines/perf/counters.h"
#include "collect/engines/perf/ring.h"

struct followers;

/* The event of a sample id, or NULL. Called from any thread. */
typedef const struct perf_event_attr *followers_attr_of(const void *context, uint64_t id);

/* They ask for a drain when a ring fills, so the caller stops watching the rings: the kernel would wake it at every
 * sample. The rings and the events outlive them. */
struct followers *followers_create(struct run *run, const struct rings *rings, followers_attr_of *attr_of,
                                   const void *context);
/* Accepts NULL. */
void followers_destroy(struct followers *followers);
/* Has the samples of this event wake them. */
void followers_add_event(struct followers *followers, const struct counters *counters);
/* Before a ring is drained: returns the position up to which its samples have been seen to. */
uint64_t followers_collect(struct followers *followers, size_t ring);
/* The capture of a sample in what was collected last, or nothing. Ask in the ring's order. */
struct span followers_capture(struct followers *followers, uint32_t tid, uint64_t time);
