/* The table of views, from view_rows.def. */
#pragma once

#include "render/views/view.h"

/* Sorted by name, ending with NULL. */
const struct view *const *view_table(void);
/* NULL if there is none of that name. */
const struct view *view_named(const char *name);
