/* Laying out the frames of a picture. */
#pragma once

#include "render/picture/label.h"
#include "render/picture/picture.h"
#include "render/picture/scene.h"

/* Where the graph goes, and how much of it. Lengths are in pixels. */
struct grid {
    double left, top, width, row_height;
    uint32_t rows;
    double least;     /* a narrower frame is left out */
    double least_own; /* a narrower frame joins its narrow neighbours in one fill, without a tooltip */
    bool bare;        /* no labels or tooltips */
};

/* How many rows have a frame that is not left out. Reads the grid's `width` and `least`. */
uint32_t boxes_count_rows(const struct picture *picture, const struct grid *grid);
/* How many of the grid's rows it takes to show all that is wide, and at least `screenful` of them. */
uint32_t boxes_count_wide_rows(const struct picture *picture, const struct grid *grid, uint32_t screenful);
/* The `least_own` at which the grid's rows have about `boxes` boxes at most, up to a few pixels. */
double boxes_choose_least_own(const struct picture *picture, const struct grid *grid, size_t boxes);
void boxes_lay_out(struct scene *scene, const struct picture *picture, const struct grid *grid);

/* For text of this size in the picture's font. */
struct ruler boxes_ruler(const struct picture_options *options, double size);
