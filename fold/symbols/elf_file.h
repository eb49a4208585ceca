/* An ELF file, open and mapped. It stays readable if it is deleted. The plain fields may be read from any thread;
 * libelf's handle is for one thread at a time, and elf_file_duplicate makes another. */
#pragma once

#include <elfutils/libdw.h>
#include <gelf.h>
#include <sys/stat.h>

#include "formats/core/arena.h"
#include "formats/core/memory.h"
#include "formats/core/span.h"

struct elf_file {
    char *path;
    int fd;      /* -1 for an image in memory */
    char *image; /* owned, for an image in memory */
    struct stat status;
    Elf *elf;
    GElf_Ehdr header;
    struct span bytes;
    char *build_id;            /* hex, or "" */
    ARRAY(GElf_Phdr) segments; /* the loaded ones */
    struct arena inflated;
};

/* These return NULL for anything that is not a readable ELF file. */
struct elf_file *elf_file_open(const char *path);
/* Through a copy of the descriptor, which may be -1. */
struct elf_file *elf_file_from_descriptor(const char *name, int fd);
struct elf_file *elf_file_from_image(const char *name, struct span image);
struct elf_file *elf_file_duplicate(const struct elf_file *file);
void elf_file_destroy(struct elf_file *file);

/* NULL unless the section is there and has contents. `header` may be NULL. */
Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header);
/* As the file holds them; empty if there is no such section. */
struct span elf_file_section_bytes(const struct elf_file *file, const char *name, uint64_t *address);
/* Makes a section look empty through this handle, so that libdw does not inflate it. */
void elf_file_hide_section(struct elf_file *file, const char *name);
/* NULL if it has none that can be read. End it before the file is destroyed. */
Dwarf *elf_file_begin_dwarf(struct elf_file *file);
/* Whether it has the DWARF section ".debug_NAME", compressed or not. */
bool elf_file_has_debug(const struct elf_file *file, const char *name);
bool elf_file_is_go(const struct elf_file *file);

/* For a separate debug file, whose segments no longer say where they lay in the program's file: places each right after
 * the one before, as linkers do. */
void elf_file_restore_segments(struct elf_file *file);
/* Between offsets in the file and the addresses that its symbols use. False outside its segments. */
bool elf_file_address_at(const struct elf_file *file, uint64_t offset, uint64_t *address);
bool elf_file_offset_of(const struct elf_file *file, uint64_t address, uint64_t *offset);
