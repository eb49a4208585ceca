/* The profiles of a batch, paired by name. */
#pragma once

#include "render/analysis/analysis.h"
#include "render/analysis/history/trend.h"

struct benchmark {
    char *name; /* printable */
    char *slug; /* for its files: safe in a path and a URL, and unique whatever the case */
    struct option_texts runs[SIDES];
    const char *origins[SIDES]; /* the file or folder that each side came from */
    char *problem;              /* why it was not made, or NULL */

    /* What came of it. */
    double total; /* the mean of the runs after */
    struct verdict verdict;
    json_t *summary; /* for the history, or NULL */
    struct trend trend;
};

struct benchmarks {
    struct benchmark *items; /* by name */
    size_t count, capacity;
    bool has_baseline; /* one was given, or a profile brought its own */
    struct arena paths;
};

/* A file is one profile, and so is each file in a folder; a folder in a folder holds the runs of one. The folder
 * `skipped` is passed over. Fails only where a baseline cannot be listed. Call benchmarks_deinit either way. */
bool benchmarks_init(struct benchmarks *benchmarks, const struct paths sides[SIDES], const char *skipped,
                     struct error *error);
void benchmarks_deinit(struct benchmarks *benchmarks);
