/* The timeline in a still picture: an axis, live memory for a heap profile, and a strip for each thread. */
#pragma once

#include "render/views/picture/picture.h"
#include "render/views/picture/scene.h"

/* The picture has a timeline. Returns the height that was taken below `top`. */
double strips_lay_out(struct scene *scene, const struct picture *picture, double left, double top, double width);
