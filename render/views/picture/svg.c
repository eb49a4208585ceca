/* The SVG: a plain image that carries its profile, and comes alive in a browser. */
#include "render/views/picture/layout.h"
#include "render/views/picture/markup.h"
#include "render/views/viewer/assets.h"

/* Holds, but for a timeline, unless --minwidth or --rows ask for more. */
#define SVG_SIZE_LIMIT 5000000
#define CAPTION_ALLOWANCE 50000

static bool write_svg(const struct view_input *input, FILE *stream, struct error *error)
{
    CLEANUP(embedded_profile_deinit) struct embedded_profile embedded;
    if (!embedded_profile_init(&embedded, input, false, error))
        return false;
    if (!picture_prepare_still(&embedded.picture, error))
        return false;
    size_t taken = embedded.payload.size - embedded.timeline_size + strlen(viewer_svg_script) +
                   strlen(viewer_svg_style) + CAPTION_ALLOWANCE;
    CLEANUP(scene_deinit) struct scene scene = {0};
    layout_make(&scene, &embedded.picture, &embedded.caption,
                (struct layout_limits){.markup_size = taken < SVG_SIZE_LIMIT ? SVG_SIZE_LIMIT - taken : 1});
    return markup_write(&scene, &embedded, stream, error);
}

const struct view view_svg = {
    .name = "svg",
    .summary = "the flame graph, with zoom and search in a browser",
    .extensions = (const char *const[]){"svg", NULL},
    .groups = picture_groups,
    .shows_diff = true,
    .by_function = true,
    .write = write_svg,
    .needs_order = picture_needs_order,
};
