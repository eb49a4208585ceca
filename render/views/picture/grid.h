/* Choosing which of a picture's frames to draw. */
#pragma once

#include "render/views/picture/picture.h"

struct cell {
    uint32_t node, depth;
    double width;
};

/* Where the graph goes, and how much of it. Lengths are in pixels. */
struct grid {
    double left, top, width, row_height;
    uint32_t rows;    /* to draw */
    double least_own; /* a narrower frame joins its narrow neighbours in one fill, without a tooltip */
    bool bare;        /* no labels or tooltips */

    /* The nodes that are not too narrow to show, in the outline's order, and the rows that they fill. */
    ARRAY(struct cell) cells;
    uint32_t all_rows;
};

/* Leaves out the frames narrower than `least`, and draws all rows of the rest. */
void grid_init(struct grid *grid, const struct picture *picture, double width, double least);
void grid_deinit(struct grid *grid);
/* How many rows it takes to show all that is wide or has changed, and at least `screenful` of them. */
uint32_t grid_count_wide_rows(const struct grid *grid, const struct picture *picture, uint32_t screenful);
/* The `least_own` at which the rows to draw have at most `boxes` boxes, up to a few pixels. */
double grid_choose_least_own(const struct grid *grid, size_t boxes);
