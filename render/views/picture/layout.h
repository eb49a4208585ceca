/* The one layout behind SVG, PNG and PDF: the caption, and the graph under it. */
#pragma once

#include "render/views/picture/caption.h"
#include "render/views/picture/scene.h"

/* What the output's format can hold; 0 for no limit. */
struct layout_limits {
    double height;      /* in pixels; holds whatever the options ask */
    size_t markup_size; /* in bytes of SVG; gives way to --minwidth and --rows */
};

void layout_make(struct scene *scene, const struct picture *picture, const struct caption *caption,
                 struct layout_limits limits);
