/* The code and the function symbols of a profiled ELF file, by offset in the file. */
#pragma once

#include "formats/base/memory.h"
#include "render/reports/named_file.h"

struct binary_range {
    uint64_t offset, size;
    uint64_t address; /* of `offset`, as the file was linked */
    const char *name; /* a symbol's, mangled */
};

/* Starts zeroed. */
struct binary {
    struct named_file file;
    struct Elf *elf;
    uint16_t machine;
    ARRAY(struct binary_range) segments, symbols;
};

enum binary_outcome {
    BINARY_FOUND,
    BINARY_MISSING,
    BINARY_DIFFERENT, /* there is a file of that name, with another build-id */
};

/* `build_id` is hex, or empty to take any file. */
enum binary_outcome binary_init(struct binary *binary, struct span path, struct span build_id,
                                const struct option_texts *folders);
void binary_deinit(struct binary *binary);
/* The executable segment or the function that holds an offset, or NULL. A segment lies within the file. */
const struct binary_range *binary_segment_at(const struct binary *binary, uint64_t offset);
const struct binary_range *binary_symbol_at(const struct binary *binary, uint64_t offset);
