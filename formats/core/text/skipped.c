#include "formats/core/text/skipped.h"

#include <inttypes.h>

#include "formats/core/text.h"

void skipped_add(struct skipped_lines *skipped, uint64_t line_number, struct span line)
{
    skipped->bytes += line.size + 1;
    if (skipped->count++)
        return;
    line = span_trim(line);
    struct span shown = span_head(line, sizeof skipped->first);
    memcpy(skipped->first, shown.data, shown.size);
    skipped->first_size = shown.size;
    skipped->shortened = shown.size < line.size;
    skipped->first_number = line_number;
}

void skipped_merge(struct skipped_lines *into, const struct skipped_lines *from, uint64_t lines_before)
{
    uint64_t count = into->count + from->count, bytes = into->bytes + from->bytes;
    if (from->count && (!into->count || from->first_number + lines_before < into->first_number)) {
        *into = *from;
        into->first_number += lines_before;
    }
    into->count = count;
    into->bytes = bytes;
}

bool skipped_is_most(const struct skipped_lines *skipped, uint64_t text_size)
{
    return skipped->count > HEADING_LINES && skipped->bytes > text_size / 2;
}

void skipped_report(const struct skipped_lines *skipped, const struct input *input, const char *expected,
                    const struct diagnostics *diagnostics)
{
    if (!skipped->count)
        return;
    CLEANUP(buffer_deinit) struct buffer shown = {0};
    text_add_printable(&shown, (struct span){skipped->first, skipped->first_size});
    bool one = skipped->count == 1;
    diagnostics_warn(diagnostics, "%s: skipped %" PRIu64 " %s not %s; %s line %" PRIu64 ": %s%s", input_name(input),
                     skipped->count, one ? "line that is" : "lines that are", expected, one ? "it is" : "the first is",
                     skipped->first_number, buffer_text(&shown), skipped->shortened ? "..." : "");
}

void skipped_warn_unended(const struct input *input, const struct diagnostics *diagnostics)
{
    diagnostics_warn(diagnostics, "%s: the last line has no end; if the text was cut short, its last sample is wrong",
                     input_name(input));
}
