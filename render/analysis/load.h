/* Reading one of render's inputs. */
#pragma once

#include "formats/core/options.h"
#include "formats/format.h"
#include "formats/model/runs.h"

struct load_options {
    const char *from;
    const char *event;
    const char *thread;
    struct time_range time; /* zero where not given */
    uint64_t columns;       /* 0: tell from the file */
    uint64_t threads;       /* 0: one for each processor */
};

extern const struct option_group load_group;

struct loader {
    const struct format *format; /* NULL: tell from the bytes */
    unsigned columns;
    bool by_function; /* drop positions, unless folded text has them */
    struct read_options read;
};

bool loader_init(struct loader *loader, const struct load_options *options, const struct diagnostics *diagnostics,
                 struct error *error);
void loader_deinit(struct loader *loader);
/* Fills zeroed `runs`, on failure too: one after, or both sides for a file of two-count lines. `path` is "-" for
 * standard input. Safe from several threads. */
bool load_file(const struct loader *loader, const char *path, struct runs *runs, struct error *error);
/* For messages. */
const char *load_name(const char *path);

struct paths {
    const char *const *items;
    size_t count;
};

/* Starts zeroed. */
struct run_files {
    struct option_texts paths;
    struct arena texts;
};

/* Replaces each folder among `paths` by the files in it. The result needs both `files` and the given paths. */
bool run_files_expand(struct run_files *files, struct paths *paths, struct error *error);
void run_files_deinit(struct run_files *files);
