/* Where a recording's bytes go: standard output or a file, written in place so that a cut recording keeps its samples.
 * A recording holds stack memory, so a file is made readable by its owner alone. */
#pragma once

#include "formats/core/error.h"

struct destination {
    int fd;     /* -1 when there is none */
    char *name; /* for messages; a file's path */
    bool is_standard_output, is_pipe;
    bool needs_emptying, was_created;
};

#define DESTINATION_NONE ((struct destination){.fd = -1})

/* `path` is NULL for standard output. An existing file keeps its contents until destination_begin. */
bool destination_init(struct destination *destination, const char *path, struct error *error);
/* Creates PATH.0001 or, where that exists, the first free number after it. `*number` is the last one taken. */
bool destination_init_numbered(struct destination *destination, const char *path, unsigned *number,
                               struct error *error);
bool destination_begin(struct destination *destination, struct error *error);
/* Removes a file that was created and never begun. */
void destination_deinit(struct destination *destination);
/* Whether it is a pipe whose reader has gone. */
bool destination_is_abandoned(const struct destination *destination);
