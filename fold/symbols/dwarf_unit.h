/* The index of one DWARF unit: its functions by address, what is inlined in each, and the scopes that qualify names. */
#pragma once

#include <elfutils/libdw.h>

#include "formats/core/buffer.h"

struct die_list {
    Dwarf_Die *items;
    size_t count, capacity;
};

struct dwarf_unit;

struct dwarf_unit *dwarf_unit_create(Dwarf_Die *root);
void dwarf_unit_destroy(struct dwarf_unit *unit);
/* Appends the function at the address, then each call inlined there, outermost first. */
void dwarf_unit_find(struct dwarf_unit *unit, uint64_t address, struct die_list *calls);
/* Appends "outer::inner::" for a declaration of this unit. */
void dwarf_unit_add_scope(const struct dwarf_unit *unit, Dwarf_Die *declaration, struct buffer *out);
