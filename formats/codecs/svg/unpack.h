/* Finding the profile in one of render's pictures or pages. The markup is scanned, not parsed, so no entity or link in
 * it is ever followed. */
#pragma once

#include "formats/core/buffer.h"
#include "formats/core/input.h"

/* Appends the payload, decoded and inflated. */
bool svg_unpack(struct input *input, struct buffer *payload, struct error *error);
