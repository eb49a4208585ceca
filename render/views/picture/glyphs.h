/* Drawing a scene's text with cairo, for the formats that hold glyphs. Only this looks fonts up. */
#pragma once

#include <cairo.h>

#include "formats/core/diagnostics.h"
#include "render/views/picture/scene.h"

/* `family` is NULL for the default. A character that it lacks is taken from any font that has it, else warned of. */
void glyphs_draw(cairo_t *cairo, const struct scene *scene, const char *family, const struct diagnostics *diagnostics);
