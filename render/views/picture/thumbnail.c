#include "render/views/picture/thumbnail.h"

#include <math.h>

#include "render/views/picture/boxes.h"
#include "render/views/picture/markup.h"

#define WIDTH 360
#define HEIGHT 120
#define MOST_ROWS 60

bool thumbnail_write(const struct view_input *input, FILE *stream, struct error *error)
{
    /* The full picture has given every warning already. */
    struct view_input silent = *input;
    silent.diagnostics = NULL;
    CLEANUP(picture_deinit) struct picture picture;
    if (!picture_init(&picture, &silent, true, error))
        return false;
    CLEANUP(scene_deinit)
    struct scene scene = {.width = WIDTH, .height = HEIGHT, .top = picture.theme.top, .bottom = picture.theme.bottom};
    if (profile_total_weight(picture.profile)) {
        CLEANUP(grid_deinit) struct grid grid;
        grid_init(&grid, &picture, WIDTH + 1, 0.5);
        grid.least_own = 3;
        grid.bare = true;
        grid.rows = (uint32_t)fmin(grid_count_wide_rows(&grid, &picture, 15), MOST_ROWS);
        grid.row_height = fmin(floor((double)HEIGHT / grid.rows), 20);
        grid.top = picture.options->inverted ? 0 : HEIGHT - grid.rows * grid.row_height;
        boxes_lay_out(&scene, &picture, &grid);
    }
    return markup_write(&scene, NULL, stream, error);
}
