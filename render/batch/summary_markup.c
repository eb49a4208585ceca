/* index.html and junit.xml. */
#include "formats/core/text.h"
#include "render/batch/summaries.h"
#include "render/batch/trend_plot.h"

static const char page_start[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<link rel=\"icon\" href=\"data:,\">\n<title>Profile report</title>\n<style>\n"
    ":root { color-scheme: light dark; font: 15px/1.45 system-ui, sans-serif }\n"
    "body { max-width: 70rem; margin: 2rem auto; padding: 0 1rem }\n"
    "h1, h2, p { margin: 0 0 .4rem } h2 { font-size: 1.1rem }\n"
    "article { display: flex; flex-wrap: wrap; gap: 1rem; padding: 1rem 0; border-top: 1px solid #8884 }\n"
    "article > div { flex: 1 1 20rem; min-width: 0; overflow-wrap: anywhere }\n"
    "img { display: block; max-width: 100%; border: 1px solid #8884 }\n"
    "h2 span { padding: .1rem .5rem; margin-right: .3rem; border-radius: .3rem; font-size: .85rem; color: #fff; "
    "background: #666 }\n"
    ".regressed h2 span { background: #b2182b } .improved h2 span { background: #2166ac }\n"
    ".error h2 span { background: #762a83 } .inconclusive h2 span { background: #8c5a00 }\n";

static void write_paragraph(FILE *stream, struct buffer *text)
{
    if (!text->size)
        return;
    fputs("<p>", stream);
    text_write_markup(stream, buffer_span(text));
    fputs("</p>\n", stream);
    text->size = 0;
}

static void add_totals(struct buffer *out, const struct benchmark *benchmark)
{
    for (enum side side = 0; side < SIDES; side++) {
        size_t start = out->size;
        outcome_add_total(out, benchmark, side);
        size_t runs = benchmark->verdict.rounds ? benchmark->verdict.rounds : benchmark->runs[side].count;
        if (out->size > start && runs > 1)
            buffer_format(out, " (mean of %zu runs)", runs);
        if (out->size && side == SIDE_BEFORE)
            buffer_add(out, SPAN(" → "));
    }
}

static void write_article(const struct benchmarks *benchmarks, const struct benchmark *benchmark, FILE *stream)
{
    enum outcome outcome = outcome_of(benchmarks, benchmark);
    const char *slug = benchmark->slug;
    CLEANUP(buffer_deinit) struct buffer text = {0};
    fprintf(stream, "<article class=\"%s\">\n<div>\n<h2><span>%s</span> ", outcome_name(outcome),
            outcome_name(outcome));
    text_write_markup(stream, span_of(benchmark->name));
    fputs("</h2>\n", stream);
    add_totals(&text, benchmark);
    write_paragraph(stream, &text);
    outcome_add_reason(&text, benchmarks, benchmark);
    write_paragraph(stream, &text);
    if (outcome_has_files(outcome))
        fprintf(stream,
                "<p><a href=\"%s.html\">Page</a> · <a href=\"%s.svg\">SVG</a></p>\n</div>\n<a href=\"%s.html\">"
                "<img src=\"" THUMBNAIL_FOLDER "/%s.svg\" width=\"360\" height=\"120\" alt=\"Flame graph\"></a>\n",
                slug, slug, slug, slug);
    else
        fputs("</div>\n", stream);
    trend_plot_write(&benchmark->trend, stream);
    fputs("</article>\n", stream);
}

void summary_write_page(const struct benchmarks *benchmarks, FILE *stream)
{
    CLEANUP(buffer_deinit) struct buffer tally = {0};
    outcome_add_tally(&tally, benchmarks);
    fprintf(stream, "%s%s</style>\n<h1>Profile report</h1>\n", page_start, trend_plot_style);
    write_paragraph(stream, &tally);
    const struct benchmark *benchmark;
    for (size_t position = 0; (benchmark = outcome_next(benchmarks, &position));)
        write_article(benchmarks, benchmark, stream);
    fputs("</html>\n", stream);
}

/* The element that keeps a test case from passing, or NULL. */
static const char *junit_element(const struct benchmarks *benchmarks, const struct benchmark *benchmark)
{
    enum outcome outcome = outcome_of(benchmarks, benchmark);
    if (outcome == OUTCOME_ERROR)
        return "error";
    if (benchmark->verdict.fails)
        return "failure";
    return outcome == OUTCOME_MISSING || outcome == OUTCOME_INCONCLUSIVE ? "skipped" : NULL;
}

static size_t count_elements(const struct benchmarks *benchmarks, const char *wanted)
{
    size_t count = 0;
    for (size_t i = 0; i < benchmarks->count; i++) {
        const char *element = junit_element(benchmarks, &benchmarks->items[i]);
        count += element && strcmp(element, wanted) == 0;
    }
    return count;
}

static void write_test_case(const struct benchmarks *benchmarks, const struct benchmark *benchmark, FILE *stream)
{
    CLEANUP(buffer_deinit) struct buffer message = {0};
    buffer_format(&message, "%s: ", outcome_name(outcome_of(benchmarks, benchmark)));
    outcome_add_reason(&message, benchmarks, benchmark);
    message.size -= span_ends_with(buffer_span(&message), SPAN(": ")) ? 2 : 0;
    fputs("    <testcase classname=\"flamepipe\" name=\"", stream);
    text_write_markup(stream, span_of(benchmark->name));
    fputs("\" time=\"0\">\n", stream);
    const char *element = junit_element(benchmarks, benchmark);
    fprintf(stream, "      <%s", element ? element : "system-out");
    if (element) {
        fputs(" message=\"", stream);
        text_write_markup(stream, buffer_span(&message));
        fputc('"', stream);
    }
    fputc('>', stream);
    text_write_markup(stream, buffer_span(&message));
    fprintf(stream, "</%s>\n    </testcase>\n", element ? element : "system-out");
}

void summary_write_junit(const struct benchmarks *benchmarks, FILE *stream)
{
    fprintf(
        stream,
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
        "  <testsuite name=\"flamepipe\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\" time=\"0\">\n",
        benchmarks->count, count_elements(benchmarks, "failure"), count_elements(benchmarks, "error"),
        count_elements(benchmarks, "skipped"));
    for (size_t i = 0; i < benchmarks->count; i++)
        write_test_case(benchmarks, &benchmarks->items[i], stream);
    fputs("  </testsuite>\n</testsuites>\n", stream);
}
