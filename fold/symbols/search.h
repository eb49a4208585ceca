/* Where files are looked for. A file whose build-id is not the one wanted is never returned. Any thread may call these.
 */
#pragma once

#include "fold/symbols/elf_file.h"
#include "fold/symbols/embedded.h"

struct search_options {
    const char *symfs; /* or NULL */
    const char *const *debug_dirs;
    size_t debug_dir_count;
    bool debuginfod;
    struct embedded_files *embedded; /* set by the symbolizer */
};

/* The kernel records 20 bytes of a build-id at most. */
bool build_ids_agree(const char *wanted, const char *found);

/* A file that the recording carries, and calls `path`. `build_id` may be "". */
struct elf_file *search_embedded(const struct search_options *options, enum file_role role, const char *key,
                                 const char *build_id, const char *path);
/* A program or library from perf's build-id cache, a debug folder or debuginfod. */
struct elf_file *search_by_build_id(const struct search_options *options, const char *build_id);
/* The separate debug file of `file`, which the profile calls `path`. */
struct elf_file *search_debug_file(const struct search_options *options, const struct elf_file *file, const char *path);
/* The same for a file that is gone. It may be an unstripped copy. */
struct elf_file *search_orphan_debug_file(const struct search_options *options, const char *build_id, const char *path);
/* The file that dwz made of what `debug_file` shares with others. */
struct elf_file *search_shared_debug_file(const struct search_options *options, const struct elf_file *debug_file,
                                          const char *name, const char *build_id);
/* The path of a file such as "kallsyms" in perf's build-id cache, or NULL. The caller frees it. */
char *search_cache_path(const char *build_id, const char *name);
/* Whether libdebuginfod can be loaded. */
bool search_can_use_debuginfod(void);
