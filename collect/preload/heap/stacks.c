#include "collect/preload/heap/stacks.h"

#include <string.h>

#include "formats/core/map.h"

struct slot {
    uint64_t hash, first_frame;
    uint32_t count, id; /* the slot is free while `id` is 0 */
};

static uint64_t hash_frames(const uint64_t *frames, size_t count)
{
    uint64_t hash = count;
    for (size_t i = 0; i < count; i++)
        hash = (hash << 7 | hash >> 57) * 9 + frames[i];
    return map_hash(hash);
}

uint32_t stacks_find(const struct stacks *stacks, const uint64_t *frames, size_t count)
{
    if (stacks->slot_count == 0)
        return 0;
    const struct slot *slots = stacks->slots.data;
    const uint64_t *stored = stacks->frames.data;
    uint64_t hash = hash_frames(frames, count), mask = stacks->slot_count - 1;
    for (size_t at = hash & mask; slots[at].id; at = (at + 1) & mask)
        if (slots[at].hash == hash && slots[at].count == count &&
            memcmp(stored + slots[at].first_frame, frames, count * sizeof *frames) == 0)
            return slots[at].id;
    return 0;
}

static void place(struct slot *slots, size_t slot_count, struct slot slot)
{
    size_t at = slot.hash & (slot_count - 1);
    while (slots[at].id)
        at = (at + 1) & (slot_count - 1);
    slots[at] = slot;
}

static bool grow(struct stacks *stacks)
{
    size_t slot_count = stacks->slot_count ? 2 * stacks->slot_count : 256;
    struct pages slots = {0};
    if (!pages_reserve(&slots, slot_count * sizeof(struct slot)))
        return false;
    const struct slot *old = stacks->slots.data;
    for (size_t i = 0; i < stacks->slot_count; i++)
        if (old[i].id)
            place(slots.data, slot_count, old[i]);
    pages_deinit(&stacks->slots);
    stacks->slots = slots;
    stacks->slot_count = slot_count;
    return true;
}

uint32_t stacks_add(struct stacks *stacks, const uint64_t *frames, size_t count)
{
    if (stacks->last_id == UINT32_MAX || (2 * stacks->used_slots >= stacks->slot_count && !grow(stacks)) ||
        !pages_reserve(&stacks->frames, (stacks->used_frames + count) * sizeof *frames))
        return 0;
    memcpy((uint64_t *)stacks->frames.data + stacks->used_frames, frames, count * sizeof *frames);
    struct slot slot = {hash_frames(frames, count), stacks->used_frames, (uint32_t)count, ++stacks->last_id};
    place(stacks->slots.data, stacks->slot_count, slot);
    stacks->used_frames += count;
    stacks->used_slots++;
    return slot.id;
}

void stacks_forget(struct stacks *stacks)
{
    pages_deinit(&stacks->slots);
    pages_deinit(&stacks->frames);
    *stacks = (struct stacks){.last_id = stacks->last_id};
}
