/* A scale of time, or of a chart's amounts. render/views/viewer/axis.js chooses the same ticks. */
#pragma once

#include "render/views/picture/picture.h"
#include "render/views/picture/scene.h"

struct axis {
    double left, top, width; /* in pixels */
    double from, to;         /* in nanoseconds, or else in the profile's unit */
    bool is_time;
};

/* The first step from `least` up that is 1, 2 or 5 times a power of ten. */
double axis_round_step(double least);
/* Returns its height. */
double axis_lay_out(struct scene *scene, const struct picture *picture, struct axis axis);
