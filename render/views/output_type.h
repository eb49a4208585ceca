/* The output that --to or the extension of -o chose: a view, or a format that can be written. A view hides a
 * format of the same name. */
#pragma once

#include "render/views/view_table.h"

/* One of the two is set. */
struct output_type {
    const struct view *view;
    const struct format *format;
};

/* Either may be NULL. With neither, and for a path without an extension, the type is svg. */
bool output_type_choose(struct output_type *type, const char *to, const char *path, struct error *error);
bool output_type_is_binary(struct output_type type);
/* Before any input is read: refuses what the type cannot do, warns of options that belong to other outputs alone, and
 * has the settings read what the type needs. */
bool output_type_prepare(struct output_type type, struct analysis_settings *settings, bool is_diff,
                         struct error *error);
bool output_type_write(struct output_type type, const struct view_input *input, FILE *stream, struct error *error);
/* For --help: the names, or with `all` a line for each. */
void output_type_print_list(FILE *stream, bool all);
