/* Standard output, or a file that appears whole or not at all. A device or a FIFO is written in place. Writers print to
 * `stream` without checking each call: output_commit finds any failure. */
#pragma once

#include <stdio.h>

#include "formats/core/error.h"

struct output {
    FILE *stream;
    char *path;      /* where the file will appear; NULL when written in place */
    char *temporary; /* its name until then; NULL where it has none */
    const char *name;
};

/* `path` is NULL or "-" for standard output, and must outlive `output`. Binary output is refused to a terminal. */
bool output_init(struct output *output, const char *path, bool binary, struct error *error);
bool output_commit(struct output *output, struct error *error);
/* For what was printed to standard output directly. */
bool output_commit_standard(struct error *error);
/* Discards what has not been committed. Accepts a zeroed struct. */
void output_deinit(struct output *output);
