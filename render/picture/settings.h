/* What the viewer needs to know besides the tree: the type Settings of render/viewer/payload.js. */
#pragma once

#include "render/picture/cargo.h"

/* Appends one JSON object. */
void settings_add(struct buffer *out, const struct cargo *cargo, bool page);
/* Appends the font families, as CSS lists them. */
void settings_add_fonts(struct buffer *out, const struct picture_options *options);
