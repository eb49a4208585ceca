/* The functions of a diff, ranked by how they changed. */
#pragma once

#include "render/views/reports/table.h"

struct function_change {
    struct span name;
    struct change by[2]; /* by enum measure */
    enum measure ranked_by;
};

struct changes {
    struct function_change *items; /* those beyond noise first, then the largest first */
    size_t count, capacity;
};

/* Ranks by the comparison's --diff-by. */
void changes_init(struct changes *changes, const struct comparison *comparison);
void changes_deinit(struct changes *changes);
/* `top` for a diff. */
void changes_fill(struct table *table, const struct view_input *input);
