/* Laying out the frames of a picture. */
#pragma once

#include "render/picture/grid.h"
#include "render/picture/label.h"
#include "render/picture/scene.h"

void boxes_lay_out(struct scene *scene, const struct picture *picture, const struct grid *grid);
/* For text of this size in the picture's font. */
struct ruler boxes_ruler(const struct picture_options *options, double size);
