/* For the targets whose input must be a file: a folder of their own, with one file in it. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "formats/core/memory.h"

struct scratch {
    char folder[32];
    char *path;
};

static inline void scratch_init(struct scratch *scratch, const char *name, const void *data, size_t size)
{
    *scratch = (struct scratch){.folder = "/tmp/flamepipe-fuzz-XXXXXX"};
    if (!mkdtemp(scratch->folder))
        abort();
    scratch->path = memory_format("%s/%s", scratch->folder, name);
    FILE *file = fopen(scratch->path, "w");
    if (!file || fwrite(data, 1, size, file) != size || fclose(file) != 0)
        abort();
}

static inline void scratch_deinit(struct scratch *scratch)
{
    unlink(scratch->path);
    rmdir(scratch->folder);
    free(scratch->path);
}
