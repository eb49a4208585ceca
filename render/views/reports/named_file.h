/* A file that a profile names. Whoever wrote the profile chose the path, so only a regular file is opened. */
#pragma once

#include "formats/core/options.h"
#include "formats/core/span.h"

/* Starts zeroed. */
struct named_file {
    struct span bytes;
    void *mapping;
};

/* Tries `path` under each of the folders, which may be lists with colons, dropping ever more of its leading parts; then
 * as it is. Takes the first that `accept` agrees to, if that is not NULL. */
bool named_file_find(struct named_file *file, struct span path, const struct option_texts *folders,
                     bool (*accept)(void *context, struct span bytes), void *context);
void named_file_deinit(struct named_file *file);
