/* The code and the function symbols of a profiled ELF file, by offset in the file. */
#pragma once

#include "formats/core/memory.h"
#include "render/views/reports/named_file.h"

struct code_range {
    uint64_t offset, size;
    uint64_t address; /* of `offset`, as the file was linked */
    const char *name; /* a symbol's, mangled */
};

/* Starts zeroed. */
struct code_file {
    struct named_file file;
    struct Elf *elf;
    uint16_t machine;
    ARRAY(struct code_range) segments, symbols;
};

enum code_file_outcome {
    CODE_FILE_FOUND,
    CODE_FILE_MISSING,
    CODE_FILE_DIFFERENT, /* there is a file of that name, with another build-id */
};

/* `build_id` is hex, or empty to take any file. */
enum code_file_outcome code_file_init(struct code_file *binary, struct span path, struct span build_id,
                                      const struct option_texts *folders);
void code_file_deinit(struct code_file *binary);
/* The executable segment or the function that holds an offset, or NULL. A segment lies within the file. */
const struct code_range *code_file_segment_at(const struct code_file *binary, uint64_t offset);
const struct code_range *code_file_symbol_at(const struct code_file *binary, uint64_t offset);
