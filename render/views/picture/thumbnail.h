/* A graph in small, for an index. */
#pragma once

#include "render/views/view.h"

/* Writes an SVG of 360 by 120 pixels, without text or script. May run on several threads at once. */
bool thumbnail_write(const struct view_input *input, FILE *stream, struct error *error);
