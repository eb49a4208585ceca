/* Finds DWARF entries by address. Starts zeroed: add, sort once, then look up. */
#pragma once

#include <elfutils/libdw.h>
#include <stddef.h>
#include <stdint.h>

/* Something that holds the addresses from `start` up to `end`. */
struct address_range {
    uint64_t start, end;
    size_t index;
};

struct address_ranges {
    struct address_range *items;
    size_t count, capacity;
};

/* Adds each range of the entry. Returns how many there were. */
size_t address_ranges_add(struct address_ranges *ranges, Dwarf_Die *die, size_t index);
void address_ranges_sort(struct address_ranges *ranges);
/* In sorted ranges; NULL if none holds the address. */
const struct address_range *address_ranges_find(const struct address_ranges *ranges, uint64_t address);
