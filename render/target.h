/* The output that --to or the extension of -o chose: a view, or a format that can be written. */
#pragma once

#include "formats/format.h"
#include "render/view.h"

/* One of the two is set. */
struct target {
    const struct view *view;
    const struct format *format;
};

/* Either may be NULL. With neither, and for a path without an extension, the target is svg. */
bool target_choose(struct target *target, const char *to, const char *path, struct error *error);
const char *target_name(struct target target);
bool target_is_binary(struct target target);
/* Fails, naming those that do, unless the target can show a diff. */
bool target_check_diff(struct target target, struct error *error);
/* Warns of each given option that belongs to other outputs alone. */
void target_warn_of_idle_options(struct target target, const struct options *options,
                                 const struct diagnostics *diagnostics);
bool target_write(struct target target, const struct view_input *input, FILE *stream, struct error *error);
/* For --help: the names, or with `all` a line for each. */
void target_print_list(FILE *stream, bool all);
