/* Reaches the file behind another process's mapping. It may be deleted, a memfd or in another mount namespace, and the
 * process may be gone. */
#pragma once

#include <sys/stat.h>

#include "formats/recording/writer.h"

/* A descriptor for reading, or -1. It is of an ELF file with the mapping's build-id or, failing that, its inode. */
int mapped_file_open(uint32_t tid, const struct perf_mapping *mapping, struct stat *status);
/* The same for an image that is only in the process's memory. */
int mapped_file_copy(uint32_t tid, const struct perf_mapping *mapping, struct stat *status);
/* The debug file that the process's system, or else ours, has installed for this build-id; or -1. */
int mapped_file_open_debug(uint32_t tid, struct span build_id);
bool mapped_file_is_in_other_namespace(uint32_t pid);
