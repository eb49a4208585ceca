/* The table of the most costly functions. */
#pragma once

#include "render/views/reports/table.h"

/* Adds at most `most_rows` entries, unless --nodecount says otherwise; 0 for all. */
bool top_fill(struct table *table, const struct view_input *input, size_t most_rows, struct error *error);
