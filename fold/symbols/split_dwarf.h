/* The .dwo and .dwp files of -gsplit-dwarf. libdw finds and opens them itself, whatever kind of file they are. */
#pragma once

#include "fold/symbols/elf_file.h"

/* False if a place where libdw would look holds something other than a regular file. `name` and `build_folder` are a
 * skeleton unit's, and may be NULL. */
bool split_dwarf_is_safe(const struct elf_file *file, const char *name, const char *build_folder);
