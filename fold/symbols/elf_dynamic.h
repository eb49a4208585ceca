/* What the dynamic loader reads of an ELF file. It is found by the program headers, so it needs no section headers. */
#pragma once

#include "fold/symbols/elf_file.h"

/* The exported and imported symbols, or NULL. Entries past the true end may follow. */
Elf_Data *elf_dynamic_symbols(const struct elf_file *file);
/* The table of their names. */
struct span elf_dynamic_strings(const struct elf_file *file);
/* "" where there is none. */
const char *elf_dynamic_string_at(struct span strings, uint64_t offset);
const char *elf_dynamic_soname(const struct elf_file *file);
/* From the start of .eh_frame to the end of the file; empty if the file has no index of it. */
struct span elf_dynamic_eh_frame(const struct elf_file *file, uint64_t *address);
