/* Writing a scene as SVG: cairo's drawing, with real text and tooltips over it, through libxml2. */
#pragma once

#include "render/picture/cargo.h"
#include "render/picture/scene.h"

/* With a cargo, the file also gets its payload and the viewer, and follows its options. Without, it is a bare image. */
bool markup_write(struct scene *scene, const struct cargo *cargo, FILE *stream, struct error *error);
