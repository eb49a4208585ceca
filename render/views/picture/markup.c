#include "render/views/picture/markup.h"

#include <cairo-svg.h>
#include <libxml/parser.h>
#include <libxml/xmlwriter.h>
#include <math.h>
#include <pthread.h>

#include "formats/codecs/svg/payload.h"
#include "formats/core/text.h"
#include "formats/core/version.h"
#include "render/views/picture/drawing.h"
#include "render/views/picture/settings.h"
#include "render/views/viewer/assets.h"

/* Remembers a failure, so that the many calls need no check each. */
struct xml {
    xmlTextWriterPtr writer;
    bool failed;
};

static void open_element(struct xml *xml, const char *name)
{
    xml->failed |= xmlTextWriterStartElement(xml->writer, BAD_CAST name) < 0;
}

static void close_element(struct xml *xml)
{
    xml->failed |= xmlTextWriterEndElement(xml->writer) < 0;
}

static void put_attribute(struct xml *xml, const char *name, const char *value)
{
    xml->failed |= xmlTextWriterWriteAttribute(xml->writer, BAD_CAST name, BAD_CAST value) < 0;
}

static void put_text(struct xml *xml, const char *text)
{
    xml->failed |= xmlTextWriterWriteString(xml->writer, BAD_CAST text) < 0;
}

static void put_raw(struct xml *xml, struct span markup)
{
    xml->failed |= xmlTextWriterWriteRawLen(xml->writer, BAD_CAST markup.data, (int)markup.size) < 0;
}

static void end_line(struct xml *xml)
{
    close_element(xml);
    put_raw(xml, SPAN("\n"));
}

/* To a tenth of a pixel. printf's %f would take a third of the time of writing a frame. */
static void put_length(struct xml *xml, const char *name, double pixels)
{
    char text[24], *next = text + sizeof text;
    uint64_t tenths = (uint64_t)llround(fmax(pixels, 0) * 10);
    *--next = '\0';
    if (tenths % 10) {
        *--next = (char)('0' + tenths % 10);
        *--next = '.';
    }
    do {
        tenths /= 10;
        *--next = (char)('0' + tenths % 10);
    } while (tenths >= 10);
    put_attribute(xml, name, next);
}

static void put_fill(struct xml *xml, rgb colour)
{
    char text[8];
    snprintf(text, sizeof text, "#%06x", colour & 0xffffff);
    put_attribute(xml, "fill", text);
}

static cairo_status_t collect_bytes(void *buffer, const unsigned char *data, unsigned size)
{
    buffer_append(buffer, data, size);
    return CAIRO_STATUS_SUCCESS;
}

static bool draw_shapes(struct buffer *document, struct scene *scene, struct error *error)
{
    cairo_surface_t *surface =
        cairo_svg_surface_create_for_stream(collect_bytes, document, scene->width, scene->height);
    cairo_svg_surface_set_document_unit(surface, CAIRO_SVG_UNIT_PX);
    cairo_t *cairo = cairo_create(surface);
    drawing_paint(cairo, scene);
    bool drawn = drawing_end(cairo, error);
    cairo_surface_finish(surface);
    drawn = drawn && drawing_check(cairo_surface_status(surface), error);
    cairo_surface_destroy(surface);
    return drawn;
}

/* Copies what is inside the root of cairo's document, but for the surface's id, which counts up within a process. */
static void put_shapes(struct xml *xml, struct span document)
{
    const char *root = span_find(document, SPAN("<svg"));
    const char *start = root ? memchr(root, '>', (size_t)(span_end(document) - root)) : NULL;
    const char *end = memrchr(document.data, '<', document.size);
    if (!start || end < start) {
        xml->failed = true;
        return;
    }
    struct span inside = span_between(start + 1, end), number;
    const char *id = span_find(inside, SPAN(" id=\"surface"));
    if (id) {
        put_raw(xml, span_between(inside.data, id));
        inside = span_between(id + strlen(" id=\""), end);
        span_take_field(&inside, '"', &number);
    }
    put_raw(xml, inside);
}

static void put_text_run(struct xml *xml, const struct text_run *text_run, double usual_size)
{
    if (!text_run->text.size)
        return;
    open_element(xml, "text");
    put_length(xml, "x", text_run->x);
    put_length(xml, "y", text_run->y);
    if (text_run->size != usual_size)
        put_length(xml, "font-size", text_run->size);
    if (text_run->colour != DARK_INK)
        put_fill(xml, text_run->colour);
    if (text_run->bold)
        put_attribute(xml, "font-weight", "bold");
    if (text_run->from_right)
        put_attribute(xml, "text-anchor", "end");
    put_text(xml, text_run->text.data);
    close_element(xml);
}

static void put_extras(struct xml *xml, const struct function_attributes *extras, bool of_link)
{
    for (size_t i = 0; i < extras->others.count; i++)
        if (extras->others.items[i].of_link == of_link)
            put_attribute(xml, extras->others.items[i].name, extras->others.items[i].value);
}

/* The rectangle is clear: it only gives the tooltip its area. */
static void put_box(struct xml *xml, const struct frame_box *box, const struct embedded_profile *embedded)
{
    static const struct function_attributes none = {0};
    const struct picture *picture = &embedded->picture;
    const struct function_attributes *extras =
        attribute_table_find(&embedded->attributes, picture, picture->outline.nodes[box->node].frame);
    extras = extras ? extras : &none;
    open_element(xml, "g");
    put_extras(xml, extras, false);
    open_element(xml, "title");
    put_text(xml, extras->title ? extras->title : box->tooltip.data);
    close_element(xml);
    if (extras->href) {
        open_element(xml, "a");
        put_attribute(xml, "xlink:href", extras->href);
        put_attribute(xml, "target", extras->target ? extras->target : "_top");
        put_extras(xml, extras, true);
    }
    open_element(xml, "rect");
    put_length(xml, "x", box->x);
    put_length(xml, "y", box->y);
    put_length(xml, "width", box->width);
    put_length(xml, "height", box->height);
    put_attribute(xml, "fill", "none");
    close_element(xml);
    put_text_run(xml, &box->label, picture->options->fontsize);
    put_text_run(xml, &box->aside, picture->options->fontsize);
    if (extras->href)
        close_element(xml);
    end_line(xml);
}

static void put_words(struct xml *xml, const struct scene *scene, const struct embedded_profile *embedded)
{
    const struct picture_options *options = embedded->picture.options;
    CLEANUP(buffer_deinit) struct buffer fonts = {0};
    settings_add_fonts(&fonts, options);
    open_element(xml, "g");
    put_attribute(xml, "font-family", buffer_text(&fonts));
    put_length(xml, "font-size", options->fontsize);
    put_fill(xml, DARK_INK);
    put_attribute(xml, "pointer-events", "all");
    for (size_t i = 0; i < scene->headings.count; i++)
        put_text_run(xml, scene->headings.items + i, options->fontsize);
    open_element(xml, "g");
    put_attribute(xml, "id", "frames");
    put_raw(xml, SPAN("\n"));
    for (size_t i = 0; i < scene->boxes.count; i++)
        put_box(xml, scene->boxes.items + i, embedded);
    close_element(xml);
    end_line(xml);
}

static void put_comment(struct xml *xml, const char *notes)
{
    CLEANUP(buffer_deinit) struct buffer printable = {0};
    CLEANUP(buffer_deinit) struct buffer text = {0};
    buffer_add(&text, SPAN(" Made by flamepipe " FLAMEPIPE_VERSION ". `fold FILE` gives the stacks back. "));
    if (notes) {
        buffer_add(&printable, SPAN("NOTES: "));
        text_add_printable(&printable, span_of(notes));
        buffer_add_byte(&printable, ' ');
    }
    /* XML allows no "--" in a comment. */
    for (size_t i = 0; i < printable.size; i++) {
        buffer_add_byte(&text, printable.data[i]);
        if (printable.data[i] == '-' && printable.data[i + 1] == '-')
            buffer_add_byte(&text, ' ');
    }
    xml->failed |= xmlTextWriterWriteComment(xml->writer, BAD_CAST buffer_text(&text)) < 0;
    put_raw(xml, SPAN("\n"));
}

/* libxml2 refuses a text of 10 MB, and a comment begins another. */
static void put_payload(struct xml *xml, struct span payload)
{
    enum {
        PIECE = 4000000
    };
    for (; payload.size > PIECE; payload = span_after(payload, PIECE)) {
        put_raw(xml, span_head(payload, PIECE));
        put_raw(xml, SPAN("<!---->"));
    }
    put_raw(xml, payload);
}

static void put_code(struct xml *xml, const char *element, const char *code)
{
    open_element(xml, element);
    xml->failed |= xmlTextWriterWriteCDATA(xml->writer, BAD_CAST code) < 0;
    end_line(xml);
}

static void put_document(struct xml *xml, const struct scene *scene, const struct embedded_profile *embedded,
                         struct span shapes)
{
    char view_box[64];
    snprintf(view_box, sizeof view_box, "0 0 %.0f %.0f", scene->width, scene->height);
    open_element(xml, "svg");
    put_attribute(xml, "xmlns", "http://www.w3.org/2000/svg");
    put_attribute(xml, "xmlns:xlink", "http://www.w3.org/1999/xlink");
    put_length(xml, "width", scene->width);
    put_length(xml, "height", scene->height);
    put_attribute(xml, "viewBox", view_box);
    put_raw(xml, SPAN("\n"));
    /* The payload comes first, where a probe sees it. */
    if (embedded) {
        open_element(xml, "metadata");
        put_attribute(xml, "id", PAYLOAD_ID);
        put_payload(xml, buffer_span(&embedded->payload));
        end_line(xml);
        put_comment(xml, embedded->picture.options->notes);
    }
    open_element(xml, "g");
    put_attribute(xml, "id", "still");
    put_shapes(xml, shapes);
    if (embedded)
        put_words(xml, scene, embedded);
    end_line(xml);
    if (embedded) {
        put_code(xml, "style", viewer_svg_style);
        put_code(xml, "script", viewer_svg_script);
    }
    xml->failed |= xmlTextWriterEndDocument(xml->writer) < 0;
}

/* The caller of a view finds failed writes, and knows their cause. */
static int write_bytes(void *stream, const char *data, int size)
{
    fwrite(data, 1, (size_t)size, stream);
    return size;
}

bool markup_write(struct scene *scene, const struct embedded_profile *embedded, FILE *stream, struct error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, xmlInitParser);
    CLEANUP(buffer_deinit) struct buffer shapes = {0};
    if (!draw_shapes(&shapes, scene, error))
        return false;

    xmlOutputBufferPtr output = xmlOutputBufferCreateIO(write_bytes, NULL, stream, NULL);
    struct xml xml = {.writer = output ? xmlNewTextWriter(output) : NULL};
    if (!xml.writer)
        memory_exhausted();
    const char *encoding = embedded ? embedded->picture.options->encoding : NULL;
    xml.failed = xmlTextWriterStartDocument(xml.writer, NULL, encoding, NULL) < 0;
    put_document(&xml, scene, embedded, buffer_span(&shapes));
    xmlFreeTextWriter(xml.writer);
    return !xml.failed || error_set(error, "libxml2 cannot write the picture");
}
