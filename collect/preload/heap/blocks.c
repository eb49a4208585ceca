#include "collect/preload/heap/blocks.h"

#include "formats/core/map.h"

#define RADIX_BITS 11
#define RADIX (1U << RADIX_BITS)

/* Blocks that are neighbours tend to be used together, so those of one 256 bytes get neighbouring slots. */
static size_t home_of(uintptr_t address, size_t slot_count)
{
    return (map_hash(address >> 8) + (address >> 5 & 7)) & (slot_count - 1);
}

/* The slot with this address, or the free one where it would go. */
static struct block *probe(struct block *slots, size_t slot_count, uintptr_t address)
{
    size_t at = home_of(address, slot_count);
    while (slots[at].address && slots[at].address != address)
        at = (at + 1) & (slot_count - 1);
    return &slots[at];
}

struct block *blocks_find(const struct blocks *blocks, uintptr_t address)
{
    struct block *slot = blocks->count ? probe(blocks->slots.data, blocks->slot_count, address) : NULL;
    return slot && slot->address ? slot : NULL;
}

static bool grow(struct blocks *blocks)
{
    size_t slot_count = blocks->slot_count ? 2 * blocks->slot_count : 512;
    struct pages slots = {0};
    if (!pages_reserve(&slots, slot_count * sizeof(struct block)))
        return false;
    const struct block *old = blocks->slots.data;
    for (size_t i = 0; i < blocks->slot_count; i++)
        if (old[i].address)
            *probe(slots.data, slot_count, old[i].address) = old[i];
    pages_deinit(&blocks->slots);
    blocks->slots = slots;
    blocks->slot_count = slot_count;
    return true;
}

bool blocks_add(struct blocks *blocks, struct block block)
{
    if (2 * blocks->count >= blocks->slot_count && !grow(blocks))
        return false;
    *probe(blocks->slots.data, blocks->slot_count, block.address) = block;
    blocks->count++;
    return true;
}

/* Closes the hole with the later blocks that had to pass over it. */
void blocks_remove(struct blocks *blocks, struct block *block)
{
    struct block *slots = blocks->slots.data;
    size_t mask = blocks->slot_count - 1, hole = (size_t)(block - slots);
    for (size_t at = (hole + 1) & mask; slots[at].address; at = (at + 1) & mask) {
        if (((at - home_of(slots[at].address, blocks->slot_count)) & mask) >= ((at - hole) & mask)) {
            slots[hole] = slots[at];
            hole = at;
        }
    }
    slots[hole].address = 0;
    blocks->count--;
}

static void sort_by_digit(const struct block *from, struct block *to, size_t count, unsigned shift, size_t *starts)
{
    for (size_t digit = 0; digit <= RADIX; digit++)
        starts[digit] = 0;
    for (size_t i = 0; i < count; i++)
        starts[(from[i].address >> shift) % RADIX + 1]++;
    for (size_t digit = 1; digit < RADIX; digit++)
        starts[digit] += starts[digit - 1];
    for (size_t i = 0; i < count; i++)
        to[starts[(from[i].address >> shift) % RADIX]++] = from[i];
}

/* A radix sort: qsort would call malloc. */
bool blocks_sort(const struct blocks *blocks, struct pages *sorted)
{
    struct pages spare = {0}, starts = {0};
    size_t bytes = blocks->count * sizeof(struct block), count = 0;
    bool has_room = pages_reserve(sorted, bytes) && pages_reserve(&spare, bytes) &&
                    pages_reserve(&starts, (RADIX + 1) * sizeof(size_t));
    const struct block *slots = blocks->slots.data;
    struct block *copies = sorted->data;
    uintptr_t differing = 0;
    for (size_t i = 0; has_room && i < blocks->slot_count; i++) {
        if (slots[i].address) {
            copies[count++] = slots[i];
            differing |= slots[i].address ^ copies[0].address;
        }
    }
    for (unsigned shift = differing ? (unsigned)__builtin_ctzl(differing) : 64; shift < 64 && differing >> shift;
         shift += RADIX_BITS) {
        struct pages from = *sorted;
        sort_by_digit(from.data, spare.data, count, shift, starts.data);
        *sorted = spare;
        spare = from;
    }
    pages_deinit(&spare);
    pages_deinit(&starts);
    return has_room;
}
