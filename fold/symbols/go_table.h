/* The table of functions that Go's runtime needs, and that stripping therefore leaves. Go 1.18 and later. */
#pragma once

#include "fold/symbols/elf_file.h"
#include "fold/symbols/symbol_table.h"

/* Points into the file. Zeroed, it has no functions. */
struct go_table {
    struct span entries, names, pc_values;
    uint64_t count, text;
    unsigned instruction_size;
};

struct go_table go_table_of(const struct elf_file *file);
void go_table_add_symbols(const struct go_table *go, struct symbol_table *table);
/* How far the stack pointer has moved down since the function's entry. False outside the table. */
bool go_table_frame_size(const struct go_table *go, uint64_t address, uint32_t *size);
