/* Symbol tables that are text: the kernel's kallsyms, and the perf map that a JIT writes. */
#pragma once

#include "fold/symbols/symbol_table.h"

/* Reads the text symbols, unsorted. Returns the address of the symbol `reference`, or 0. Adds nothing where the
 * addresses are hidden. */
uint64_t kallsyms_read(struct symbol_table *table, const char *path, const char *reference);

/* Reads from the start of the file. A range that a later line overlaps is dropped: its code has been replaced. */
void perf_map_read(struct symbol_table *table, int fd);
