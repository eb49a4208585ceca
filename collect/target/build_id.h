/* Finds GNU build-ids, by which fold knows that a file is the one that ran. */
#pragma once

#include "formats/recording/writer.h"

struct build_id {
    char bytes[PERF_BUILD_ID_MAX_SIZE];
    size_t size; /* 0 for none */
};

/* Of the 64-bit ELF file at `path`, provided that it is a regular file with this inode. False if it is not that file.
 */
bool build_id_of_file(const char *path, uint64_t inode, struct build_id *id);
struct build_id build_id_of_kernel(void);
