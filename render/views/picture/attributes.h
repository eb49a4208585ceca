/* --nameattr: flamegraph.pl's file of attributes by function. A line is a name, then "KEY=VALUE" fields, all separated
 * by tabs. Starts zeroed. */
#pragma once

#include "render/views/picture/picture.h"

struct attribute {
    const char *name, *value;
    bool of_link; /* for the <a>, not the <g> */
};

/* All texts are printable. */
struct function_attributes {
    const char *title, *href, *target; /* or NULL */
    ARRAY(struct attribute) others;
};

struct attribute_table {
    struct interner names;
    ARRAY(struct function_attributes) functions; /* by id, less one */
    struct arena texts;
};

/* `path` may be NULL, for none. */
bool attribute_table_load(struct attribute_table *table, const char *path, struct error *error);
void attribute_table_deinit(struct attribute_table *table);
/* For a frame of the picture's outline, by its text or else its function's name; or NULL. */
const struct function_attributes *attribute_table_find(const struct attribute_table *table,
                                                       const struct picture *picture, uint32_t frame);
