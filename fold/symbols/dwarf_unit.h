/* The index of one DWARF unit: its functions by address, what is inlined in each, and the scopes that qualify names. */
#pragma once

#include <elfutils/libdw.h>

#include "formats/base/buffer.h"

/* Something that holds the addresses from `start` up to `end`. */
struct address_range {
    uint64_t start, end;
    size_t index;
};

struct address_ranges {
    struct address_range *items;
    size_t count, capacity;
};

struct die_list {
    Dwarf_Die *items;
    size_t count, capacity;
};

/* Adds each range of the entry. Returns how many there were. */
size_t address_ranges_add(struct address_ranges *ranges, Dwarf_Die *die, size_t index);
void address_ranges_sort(struct address_ranges *ranges);
/* In sorted ranges; NULL if none holds the address. */
const struct address_range *address_ranges_find(const struct address_ranges *ranges, uint64_t address);

struct dwarf_unit;

struct dwarf_unit *dwarf_unit_create(Dwarf_Die *root);
void dwarf_unit_destroy(struct dwarf_unit *unit);
/* Appends the function at the address, then each call inlined there, outermost first. */
void dwarf_unit_find(struct dwarf_unit *unit, uint64_t address, struct die_list *calls);
/* Appends "outer::inner::" for a declaration of this unit. */
void dwarf_unit_add_scope(const struct dwarf_unit *unit, Dwarf_Die *declaration, struct buffer *out);
