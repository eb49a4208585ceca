/* PNG and PDF: the pictures that cairo draws whole. */
#include <cairo-pdf.h>
#include <math.h>

#include "formats/core/text.h"
#include "formats/core/version.h"
#include "render/views/picture/drawing.h"
#include "render/views/picture/glyphs.h"
#include "render/views/picture/layout.h"

#define PNG_LONGEST_SIDE 32767
/* In points; many readers refuse a longer page. */
#define PDF_LONGEST_SIDE 14400
#define POINTS_PER_PIXEL 0.75

struct canvas {
    struct picture picture;
    struct caption caption;
    struct scene scene;
    cairo_surface_t *surface;
};

static void canvas_deinit(struct canvas *canvas)
{
    cairo_surface_destroy(canvas->surface);
    scene_deinit(&canvas->scene);
    caption_deinit(&canvas->caption);
    picture_deinit(&canvas->picture);
}

static bool canvas_lay_out(struct canvas *canvas, const struct view_input *input, double longest_side,
                           struct error *error)
{
    if (!picture_init(&canvas->picture, input, true, error) || !picture_prepare_still(&canvas->picture, error))
        return false;
    if ((double)canvas->picture.options->width > longest_side)
        return error_usage(error, "this format is at most %.0f pixels wide; lower --width, or write an SVG",
                           floor(longest_side));
    caption_init(&canvas->caption, &canvas->picture, false);
    layout_make(&canvas->scene, &canvas->picture, &canvas->caption, (struct layout_limits){.height = longest_side});
    return true;
}

static bool canvas_draw(struct canvas *canvas, double scale, struct error *error)
{
    cairo_t *cairo = cairo_create(canvas->surface);
    cairo_scale(cairo, scale, scale);
    drawing_paint(cairo, &canvas->scene);
    glyphs_draw(cairo, &canvas->scene, canvas->picture.options->fonttype, canvas->picture.input->diagnostics);
    return drawing_end(cairo, error);
}

/* The caller of a view finds failed writes, and knows their cause. */
static cairo_status_t write_bytes(void *stream, const unsigned char *data, unsigned size)
{
    fwrite(data, 1, size, stream);
    return CAIRO_STATUS_SUCCESS;
}

static bool write_png(const struct view_input *input, FILE *stream, struct error *error)
{
    const struct picture_options *options = options_values(input->options, &picture_option_group);
    CLEANUP(canvas_deinit) struct canvas canvas = {0};
    if (!canvas_lay_out(&canvas, input, PNG_LONGEST_SIDE / options->scale, error))
        return false;
    canvas.surface = cairo_image_surface_create(CAIRO_FORMAT_RGB24, (int)ceil(canvas.scene.width * options->scale),
                                                (int)ceil(canvas.scene.height * options->scale));
    return canvas_draw(&canvas, options->scale, error) &&
           drawing_check(cairo_surface_write_to_png_stream(canvas.surface, write_bytes, stream), error);
}

static void describe_pdf(const struct canvas *canvas)
{
    cairo_pdf_surface_set_metadata(canvas->surface, CAIRO_PDF_METADATA_TITLE, canvas->caption.title);
    cairo_pdf_surface_set_metadata(canvas->surface, CAIRO_PDF_METADATA_CREATOR, "flamepipe " FLAMEPIPE_VERSION);
    /* A fixed date, so that the same profile gives the same bytes. */
    cairo_pdf_surface_set_metadata(canvas->surface, CAIRO_PDF_METADATA_CREATE_DATE, "1970-01-01T00:00:00Z");
    if (canvas->picture.options->notes) {
        CLEANUP(buffer_deinit) struct buffer notes = {0};
        text_add_printable(&notes, span_of(canvas->picture.options->notes));
        cairo_pdf_surface_set_metadata(canvas->surface, CAIRO_PDF_METADATA_SUBJECT, buffer_text(&notes));
    }
}

static bool write_pdf(const struct view_input *input, FILE *stream, struct error *error)
{
    CLEANUP(canvas_deinit) struct canvas canvas = {0};
    if (!canvas_lay_out(&canvas, input, PDF_LONGEST_SIDE / POINTS_PER_PIXEL, error))
        return false;
    canvas.surface = cairo_pdf_surface_create_for_stream(write_bytes, stream, canvas.scene.width * POINTS_PER_PIXEL,
                                                         canvas.scene.height * POINTS_PER_PIXEL);
    describe_pdf(&canvas);
    if (!canvas_draw(&canvas, POINTS_PER_PIXEL, error))
        return false;
    cairo_surface_finish(canvas.surface);
    return drawing_check(cairo_surface_status(canvas.surface), error);
}

const struct view view_png = {
    .name = "png",
    .summary = "the flame graph as pixels",
    .extensions = (const char *const[]){"png", NULL},
    .groups = picture_groups,
    .binary = true,
    .shows_diff = true,
    .by_function = true,
    .write = write_png,
    .needs_order = picture_needs_order,
};

const struct view view_pdf = {
    .name = "pdf",
    .summary = "the flame graph for print",
    .extensions = (const char *const[]){"pdf", NULL},
    .groups = picture_groups,
    .binary = true,
    .shows_diff = true,
    .by_function = true,
    .write = write_pdf,
    .needs_order = picture_needs_order,
};
