#include "render/views/picture/grid.h"

#include <stdlib.h>

#include "render/views/picture/changes.h"

void grid_init(struct grid *grid, const struct picture *picture, double width, double least)
{
    *grid = (struct grid){.width = width, .all_rows = 1};
    ARRAY_PUSH(&grid->cells, (struct cell){.width = width});
    const struct outline *outline = &picture->outline;
    for (uint32_t i = 1; i < outline->count;) {
        const struct outline_node *node = outline->nodes + i;
        struct cell cell = {i, node->depth, (double)node->total * width / (double)picture->across};
        i = cell.width < least ? node->end : i + 1;
        if (cell.width < least)
            continue;
        ARRAY_PUSH(&grid->cells, cell);
        grid->all_rows += cell.depth == grid->all_rows;
    }
    grid->rows = grid->all_rows;
}

void grid_deinit(struct grid *grid)
{
    free(grid->cells.items);
}

static bool has_changed(const struct picture *picture, uint32_t node)
{
    return picture->comparison && changes_of_node(picture, picture->outline.nodes + node).beyond_noise;
}

uint32_t grid_count_wide_rows(const struct grid *grid, const struct picture *picture, uint32_t screenful)
{
    double *covered = memory_alloc(grid->all_rows, sizeof *covered);
    uint32_t rows = screenful;
    for (size_t i = 0; i < grid->cells.count; i++) {
        struct cell cell = grid->cells.items[i];
        covered[cell.depth] += cell.width;
        if (cell.depth >= rows && (cell.width > grid->width / 20 || covered[cell.depth] > grid->width / 5 ||
                                   (cell.width > grid->width / 200 && has_changed(picture, cell.node))))
            rows = cell.depth + 1;
    }
    free(covered);
    /* A cut that saves little is not worth what it hides. */
    return rows + screenful / 5 >= grid->all_rows ? grid->all_rows : rows;
}

double grid_choose_least_own(const struct grid *grid, size_t boxes)
{
    static const double steps[] = {0, 0.25, 0.5, 1, 1.5, 2, 3};
    size_t counts[COUNT_OF(steps)] = {0}, step = 0;
    for (size_t i = 0; i < grid->cells.count; i++) {
        struct cell cell = grid->cells.items[i];
        for (size_t at = 0; at < COUNT_OF(steps) && cell.depth < grid->rows && cell.width >= steps[at]; at++)
            counts[at]++;
    }
    while (step + 1 < COUNT_OF(steps) && counts[step] > boxes)
        step++;
    return steps[step];
}
