/* PNG and PDF: the pictures that cairo draws whole. */
#include <cairo-pdf.h>
#include <math.h>

#include "formats/core/text.h"
#include "formats/core/version.h"
#include "render/picture/drawing.h"
#include "render/picture/glyphs.h"
#include "render/picture/layout.h"

#define PNG_LONGEST_SIDE 32767
/* In points; many readers refuse a longer page. */
#define PDF_LONGEST_SIDE 14400
#define POINTS_PER_PIXEL 0.75

struct still {
    struct picture picture;
    struct caption caption;
    struct scene scene;
    cairo_surface_t *surface;
};

static void still_deinit(struct still *still)
{
    cairo_surface_destroy(still->surface);
    scene_deinit(&still->scene);
    caption_deinit(&still->caption);
    picture_deinit(&still->picture);
}

static bool still_lay_out(struct still *still, const struct view_input *input, double longest_side, struct error *error)
{
    if (!picture_init(&still->picture, input, true, error))
        return false;
    if ((double)still->picture.options->width > longest_side)
        return error_usage(error, "this format is at most %.0f pixels wide; lower --width, or write an SVG",
                           floor(longest_side));
    caption_init(&still->caption, &still->picture, false);
    layout_make(&still->scene, &still->picture, &still->caption, (struct layout_limits){.height = longest_side});
    return true;
}

static bool still_draw(struct still *still, double scale, struct error *error)
{
    cairo_t *cairo = cairo_create(still->surface);
    cairo_scale(cairo, scale, scale);
    drawing_paint(cairo, &still->scene);
    glyphs_draw(cairo, &still->scene, still->picture.options->fonttype, still->picture.input->diagnostics);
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
    CLEANUP(still_deinit) struct still still = {0};
    if (!still_lay_out(&still, input, PNG_LONGEST_SIDE / options->scale, error))
        return false;
    still.surface = cairo_image_surface_create(CAIRO_FORMAT_RGB24, (int)ceil(still.scene.width * options->scale),
                                               (int)ceil(still.scene.height * options->scale));
    return still_draw(&still, options->scale, error) &&
           drawing_check(cairo_surface_write_to_png_stream(still.surface, write_bytes, stream), error);
}

static void describe_pdf(const struct still *still)
{
    cairo_pdf_surface_set_metadata(still->surface, CAIRO_PDF_METADATA_TITLE, still->caption.title);
    cairo_pdf_surface_set_metadata(still->surface, CAIRO_PDF_METADATA_CREATOR, "flamepipe " FLAMEPIPE_VERSION);
    /* A fixed date, so that the same profile gives the same bytes. */
    cairo_pdf_surface_set_metadata(still->surface, CAIRO_PDF_METADATA_CREATE_DATE, "1970-01-01T00:00:00Z");
    if (still->picture.options->notes) {
        CLEANUP(buffer_deinit) struct buffer notes = {0};
        text_add_printable(&notes, span_of(still->picture.options->notes));
        cairo_pdf_surface_set_metadata(still->surface, CAIRO_PDF_METADATA_SUBJECT, buffer_text(&notes));
    }
}

static bool write_pdf(const struct view_input *input, FILE *stream, struct error *error)
{
    CLEANUP(still_deinit) struct still still = {0};
    if (!still_lay_out(&still, input, PDF_LONGEST_SIDE / POINTS_PER_PIXEL, error))
        return false;
    still.surface = cairo_pdf_surface_create_for_stream(write_bytes, stream, still.scene.width * POINTS_PER_PIXEL,
                                                        still.scene.height * POINTS_PER_PIXEL);
    describe_pdf(&still);
    if (!still_draw(&still, POINTS_PER_PIXEL, error))
        return false;
    cairo_surface_finish(still.surface);
    return drawing_check(cairo_surface_status(still.surface), error);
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
