/* What an ELF file says of its functions without DWARF. Names point into the file. */
#pragma once

#include "fold/symbols/elf_file.h"
#include "fold/symbols/symbol_table.h"

/* From .symtab and .dynsym. */
void elf_add_symbols(struct symbol_table *table, const struct elf_file *file);
/* In a sorted table, ends each symbol that has no size where its code does: what follows may be stripped functions. */
void elf_end_open_symbols(struct symbol_table *table, const struct elf_file *file);
/* "name@plt" for each stub. `functions` is sorted, and names the targets that the loader chooses at run time. */
void elf_add_plt_stubs(struct symbol_table *table, const struct elf_file *file, const struct symbol_table *functions);
/* The range of each entry of .eh_frame, named "". */
void elf_add_unwind_ranges(struct symbol_table *table, const struct elf_file *file);
/* The small symbol file compressed into .gnu_debugdata, or NULL. The caller destroys it. */
struct elf_file *elf_open_mini_debug_info(const struct elf_file *file);
