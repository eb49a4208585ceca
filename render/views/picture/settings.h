/* What the viewer needs to know besides the tree: the type Settings of render/views/viewer/payload.js. */
#pragma once

#include "render/views/picture/embedded_profile.h"

/* Appends one JSON object. */
void settings_add(struct buffer *out, const struct embedded_profile *embedded, bool page);
/* Appends the font families, as CSS lists them. */
void settings_add_fonts(struct buffer *out, const struct picture_options *options);
