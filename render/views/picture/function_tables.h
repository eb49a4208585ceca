/* What a page cannot work out from its tree: sums over merged frames, and a diff's intervals. */
#pragma once

#include "render/views/picture/picture.h"

/* Appends the members of a JSON object: the functions of the whole profile under "0", and those of the heaviest first
 * frames under each one's number in the outline. Light functions may be left out. */
void function_tables_add(struct buffer *out, const struct picture *picture);
