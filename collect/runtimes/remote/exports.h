/* Where the symbols that a runtime exports stand in a process. */
#pragma once

#include <sys/types.h>

#include "formats/core/buffer.h"

struct export_list {
    bool (*may_have)(struct span path);
    const char *const *names; /* the search ends with the file that has the last of them */
    size_t count;
};

/* Fills the zeroed `addresses`, and gives `path` the last file that was looked at. Returns NULL, or a clause that says
 * why that file is of no use. */
const char *exports_find(pid_t pid, const struct export_list *list, uint64_t *addresses, struct buffer *path);
