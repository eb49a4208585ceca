/* Picks one of the events that a file lists. Events are never added together. */
#pragma once

#include "formats/core/buffer.h"
#include "formats/format.h"

/* Sets `*chosen` to the index that --event names, and leaves the file's default there if none was asked for; the other
 * events are then named in a note. Fails, listing the events, if there is none of that name. */
bool events_choose(const struct span *names, size_t count, size_t *chosen, const struct input *input,
                   const struct read_options *options, struct error *error);
/* Appends "a, b, c", without `names[except]`, and shortened if it is long. */
void events_list(struct buffer *out, const struct span *names, size_t count, size_t except);
