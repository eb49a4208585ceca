/* A sorted set of address ranges that do not overlap. Starts zeroed. */
#pragma once

#include <stdint.h>

#include "collect/preload/core/raw.h"

struct range {
    uintptr_t start, end;
    uint32_t stack;
    bool is_object; /* of the pieces that a range is cut into, only one keeps this */
};

struct ranges {
    struct pages items;
    size_t count;
};

static inline bool range_holds(struct range range, uintptr_t address)
{
    return address - range.start < range.end - range.start;
}

static inline struct range *ranges_at(const struct ranges *ranges, size_t index)
{
    return (struct range *)ranges->items.data + index;
}

/* The index of the first range that ends after `address`, or `count`. */
size_t ranges_after(const struct ranges *ranges, uintptr_t address);
/* NULL where none holds the address. */
const struct range *ranges_find(const struct ranges *ranges, uintptr_t address);
/* Takes [start, end) out, and tells `removed`, which may be NULL, of each piece. False for lack of memory. */
bool ranges_cut(struct ranges *ranges, uintptr_t start, uintptr_t end, void (*removed)(struct range piece));
/* Replaces whatever it overlaps. False for lack of memory. */
bool ranges_add(struct ranges *ranges, struct range range);
