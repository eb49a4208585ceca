/* Inlined calls and source lines, from DWARF. A unit is indexed when an address first falls in it, and a function's
 * inlined calls likewise. One thread at a time. */
#pragma once

#include "fold/symbols/search.h"

struct source_frame {
    const char *name; /* a linkage name or a qualified one; NULL if there is none */
    const char *file; /* NULL if not known */
    uint32_t line;
};

struct source_frames {
    struct source_frame *items;
    size_t count, capacity;
};

struct debug_info;

/* NULL if the file has no usable DWARF. */
struct debug_info *debug_info_create(const struct elf_file *file, const struct search_options *search, bool with_lines);
void debug_info_destroy(struct debug_info *info);
/* Appends the function at the address and then the calls inlined there, outermost first; nothing if no unit holds it.
 * The function's own name is looked up only `with_name`. The texts last as long as `info`. */
void debug_info_find(struct debug_info *info, uint64_t address, bool with_name, struct source_frames *frames);
/* The name of a part of the debug information that was needed and not found (a .dwo or dwz file), or NULL. */
const char *debug_info_missing_part(const struct debug_info *info);
