/* Drawing a scene's shapes with cairo. */
#pragma once

#include <cairo.h>

#include "formats/core/error.h"
#include "render/views/picture/scene.h"

/* The background and the fills. It sorts and joins the scene's fills. */
void drawing_paint(cairo_t *cairo, struct scene *scene);
void drawing_set_colour(cairo_t *cairo, rgb colour);
/* Destroys the context, and says whether all went well. */
bool drawing_end(cairo_t *cairo, struct error *error);
bool drawing_check(cairo_status_t status, struct error *error);
