/* Follows the perf map in which V8 names its code, and clears away the files that our request for it makes. */
#pragma once

#include "collect/runtimes/jit/code_index.h"
#include "collect/runtimes/jit/follower.h"
#include "collect/target/process_folder.h"

/* The spelling tells our request from one of the user's. */
#define PERF_MAP_OPTION "--perf_basic-prof"

struct map_file {
    int fd;
    ino_t inode;
    off_t offset;
};

/* V8 may run its builtins from a second mapping of its file, near the code that calls them. */
struct builtins_copy {
    uint64_t start, size, original;
};

/* Starts zeroed. */
struct perf_map {
    struct code_index codes, bytecodes;
    bool has_folder, is_v8, is_foreign;
    enum {
        ASKER_USER,
        ASKER_WE,
        ASKER_UNKNOWN, /* the process had gone; we asked, and it may have too */
    } asker;
    struct process_folder temporary;
    ARRAY(struct builtins_copy) copies;
    ARRAY(struct map_file) files; /* in Node 18 each worker makes the file anew */
};

/* Reads the new lines into `codes`. False if the process writes a map that is not V8's. */
bool perf_map_follow(struct perf_map *map, struct followed *process);
/* The function whose array of bytecodes a word points to, or NULL. The map does not follow an array that is moved. */
struct indexed_code *perf_map_find_bytecodes(const struct perf_map *map, const struct remote *remote, uint64_t word);
void perf_map_deinit(struct perf_map *map);
