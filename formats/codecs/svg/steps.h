/* Reading the timeline of a picture's payload. */
#pragma once

#include "formats/core/cursor.h"
#include "formats/model/sink.h"

/* `stacks` gives each of the `node_count` nodes its stack in `profile`. Damage makes the cursor fail. The caller frees
 * the steps' items. */
void svg_read_steps(struct timeline *steps, struct cursor *cursor, struct profile *profile, const stack_id *stacks,
                    size_t node_count);
/* What follows the steps. */
void svg_read_processes(struct sink *sink, struct cursor *cursor);
