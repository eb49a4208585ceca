/* The perf maps of processes that have JIT code. A runtime may write its map only as it exits, so what is kept is its
 * /tmp, which then outlives its mount namespace. */
#pragma once

#include "collect/stream/write_queue.h"
#include "formats/core/map.h"

/* Starts zeroed. */
struct jit_maps {
    struct map folders; /* by pid: struct jit_folder * */
};

void jit_maps_deinit(struct jit_maps *maps);
void jit_maps_add(struct jit_maps *maps, uint32_t pid);
/* Queues each map as it is now. */
void jit_maps_write(struct jit_maps *maps, struct write_queue *queue);
