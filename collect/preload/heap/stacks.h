/* Numbers each distinct stack, so that collect is sent its frames only once. Starts zeroed. */
#pragma once

#include <stdint.h>

#include "collect/preload/core/raw.h"

struct stacks {
    struct pages slots, frames;
    size_t slot_count, used_slots, used_frames;
    uint32_t last_id;
};

/* 0 where it has not been added. */
uint32_t stacks_find(const struct stacks *stacks, const uint64_t *frames, size_t count);
/* The next number, or 0 for lack of memory. */
uint32_t stacks_add(struct stacks *stacks, const uint64_t *frames, size_t count);
/* Numbers are never used again. */
void stacks_forget(struct stacks *stacks);
