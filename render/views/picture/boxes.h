/* Laying out the frames of a picture. */
#pragma once

#include "render/views/picture/grid.h"
#include "render/views/picture/label.h"
#include "render/views/picture/scene.h"

void boxes_lay_out(struct scene *scene, const struct picture *picture, const struct grid *grid);
/* For text of this size in the picture's font. */
struct font_metrics boxes_font_metrics(const struct picture_options *options, double size);
