/* The HTML page. All that it shows of the profile is inside the payload, and its script builds the rest. */
#include "formats/codecs/svg/payload.h"
#include "formats/core/text.h"
#include "formats/core/version.h"
#include "render/views/picture/embedded_profile.h"
#include "render/views/viewer/assets.h"

static bool write_page(const struct view_input *input, FILE *stream, struct error *error)
{
    CLEANUP(embedded_profile_deinit) struct embedded_profile embedded;
    if (!embedded_profile_init(&embedded, input, true, error))
        return false;
    fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
          "<meta name=\"generator\" content=\"flamepipe " FLAMEPIPE_VERSION "\">\n"
          "<link rel=\"icon\" href=\"data:,\">\n"
          "<script type=\"application/octet-stream\" id=\"" PAYLOAD_ID "\">",
          stream);
    fputs(buffer_text(&embedded.payload), stream);
    fputs("</script>\n<title>", stream);
    text_write_markup(stream, span_of(embedded.caption.title));
    fputs("</title>\n", stream);
    if (embedded.picture.options->notes) {
        fputs("<meta name=\"description\" content=\"", stream);
        text_write_markup(stream, span_of(embedded.picture.options->notes));
        fputs("\">\n", stream);
    }
    fprintf(stream, "<style>\n%s</style>\n</head>\n<body>\n", viewer_page_style);
    if (input->index)
        fprintf(stream, "<nav class=\"fp-index\"><a href=\"%s\">← All profiles</a></nav>\n", input->index);
    fprintf(stream,
            "<noscript>This page needs JavaScript. <code>render FILE &gt; graph.svg</code> makes a plain image of "
            "it.</noscript>\n<script>\n%s</script>\n</body>\n</html>\n",
            viewer_page_script);
    return true;
}

const struct view view_html = {
    .name = "html",
    .summary = "one page with the flame graph, a table, and callers and callees",
    .extensions = (const char *const[]){"html", "htm", NULL},
    .groups = picture_groups,
    .shows_diff = true,
    .by_function = true,
    .write = write_page,
    .needs_order = picture_needs_order,
};
