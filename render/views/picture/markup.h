/* Writing a scene as SVG: cairo's drawing, with real text and tooltips over it, through libxml2. */
#pragma once

#include "render/views/picture/embedded_profile.h"
#include "render/views/picture/scene.h"

/* With an embedded profile, the file also gets its payload and the viewer, and follows its options. Without, it is a
 * bare image. */
bool markup_write(struct scene *scene, const struct embedded_profile *embedded, FILE *stream, struct error *error);
