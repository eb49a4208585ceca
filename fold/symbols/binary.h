/* Something that code runs from: a file, the kernel, or a process's JIT memory. Code in it is known by an offset: in
 * the file, or for the other two the address itself.
 *
 * The thread that created it calls binary_open first. After that any thread may call the functions below binary_open.
 */
#pragma once

#include <pthread.h>

#include "fold/symbols/search.h"
#include "fold/symbols/symbol_table.h"
#include "formats/core/diagnostics.h"

enum binary_kind {
    BINARY_FILE,
    BINARY_KERNEL,
    BINARY_KERNEL_MODULE,
    BINARY_JIT,
};

/* What a profile says about a binary. Zero stands for not known. */
struct binary_identity {
    enum binary_kind kind;
    const char *path;
    const char *build_id; /* hex, or "" */
    uint64_t device, inode, generation;
    int64_t profile_time; /* a file changed after this may not be the one that ran */
    /* The kernel: `reference` is a symbol that stood at `address`. A module: it was loaded at `address`. */
    uint64_t address;
    const char *reference;
    uint32_t pid, uid; /* of a JIT, and who may have written its map */
};

enum binary_state {
    BINARY_UNOPENED,
    BINARY_FOUND,
    BINARY_MISSING,
    BINARY_CHANGED,   /* the file at its path is another one */
    BINARY_UNTRUSTED, /* a perf map of another user */
};

struct binary {
    struct binary_identity identity;
    char *key;    /* under which a recording would embed it */
    size_t index; /* among the symbolizer's binaries */
    enum binary_state state;
    bool is_newer;         /* than the profile, with no build-id to vouch for it */
    struct elf_file *file; /* NULL unless one was found */
    ARRAY(struct elf_file *) candidates;
    const struct search_options *search;
    char *kallsyms;        /* of the kernel: the path of a table that fits it, or NULL */
    struct binary *kernel; /* of a module */
    char *map_path;        /* of a JIT: where its map is, seen from here */
    int map_fd;
    bool has_embedded_map;
    off_t map_size;

    pthread_mutex_t lock; /* guards the loading of what follows */
    bool has_symbols, has_ranges, is_go;
    struct elf_file *debug_file, *mini_file;
    struct symbol_table symbols, stubs, ranges;
    uint64_t slide; /* the kernel's recorded addresses less those of its table */
    const char *short_name;
};

struct binary *binary_create(const struct binary_identity *identity, const struct search_options *search);
void binary_destroy(struct binary *binary);
/* Offers a file that may be the binary, and takes ownership of it; NULL is ignored. The first that fits is used. */
void binary_offer(struct binary *binary, struct elf_file *file);
bool binary_has_fitting_file(const struct binary *binary);
/* Settles which file it is. For a JIT it reads the map again if that has grown, and says whether it did. */
bool binary_open(struct binary *binary);

const struct symbol_table *binary_symbols(struct binary *binary);
/* The functions that .eh_frame lists, without names. Needs `file`. */
const struct symbol_table *binary_unwind_ranges(struct binary *binary);
/* The symbol at an offset, or NULL. Its start is an address of the file's own. */
const struct symbol *binary_symbol_at(struct binary *binary, uint64_t offset);
/* The offset at which the function around `offset` starts, by its symbol or else its unwind range. */
bool binary_function_start(struct binary *binary, uint64_t offset, uint64_t *start);
/* The address that its symbols use for an offset. */
bool binary_address_at(struct binary *binary, uint64_t offset, uint64_t *address);
/* The file that has its DWARF, or NULL. Duplicate it before using its libelf handle. */
const struct elf_file *binary_debug_file(struct binary *binary);
/* Its soname, or the last part of its path. */
const char *binary_short_name(struct binary *binary);
bool binary_is_go(struct binary *binary);
