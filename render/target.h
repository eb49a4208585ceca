/* The output that --to or the extension of -o chose: a view, or a format that can be written. */
#pragma once

#include "render/subject.h"

/* One of the two is set. */
struct target {
    const struct view *view;
    const struct format *format;
};

/* Either may be NULL. With neither, and for a path without an extension, the target is svg. */
bool target_choose(struct target *target, const char *to, const char *path, struct error *error);
bool target_is_binary(struct target target);
/* Before any input is read: refuses what the target cannot do, warns of options that belong to other outputs alone, and
 * has the recipe read what the target needs. */
bool target_prepare(struct target target, struct recipe *recipe, bool is_diff, struct error *error);
bool target_write(struct target target, const struct view_input *input, FILE *stream, struct error *error);
/* For --help: the names, or with `all` a line for each. */
void target_print_list(FILE *stream, bool all);
