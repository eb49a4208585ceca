#include "formats/reading/importer.h"

#include "formats/core/limits.h"
#include "formats/core/names/name.h"

bool importer_next_line(struct importer *importer, struct span *line, bool *ended)
{
    uint64_t start = input_offset(importer->input);
    if (!input_line(importer->input, line))
        return false;
    *ended = input_offset(importer->input) - start > line->size;
    return true;
}

string_id importer_name(struct importer *importer, struct span symbol)
{
    struct buffer *name = &importer->scratch;
    name->size = 0;
    unsigned flags = frame_options_name_flags(importer->frames);
    if (importer->style == NAMES_FINAL) {
        buffer_add(name, symbol);
        name_make_foldable(name, 0);
    } else {
        name_clean(name, symbol, importer->style == NAMES_FREE_TEXT ? flags | NAME_FROM_JIT : flags);
    }
    return profile_add_string(importer->profile, name->size ? buffer_span(name) : SPAN(UNKNOWN_NAME));
}

string_id importer_unknown_name(struct importer *importer, struct span module)
{
    importer->scratch.size = 0;
    name_add_unknown(&importer->scratch, module, SPAN(""));
    return profile_add_string(importer->profile, buffer_span(&importer->scratch));
}

stack_id importer_marker(struct importer *importer, stack_id parent, const char *name)
{
    frame_id frame = profile_add_named(importer->profile, span_of(name), FRAME_NATIVE);
    return profile_add_stack(importer->profile, parent, frame);
}

uint32_t importer_line(int64_t line)
{
    return line > 0 && line <= UINT32_MAX ? (uint32_t)line : 0;
}

bool importer_may_hold(struct importer *importer, size_t count, const char *what)
{
    return count <= LIMIT_TABLE_ENTRIES ||
           error_set(importer->error, "has more %s than the limit of %zu table entries; record a shorter profile", what,
                     LIMIT_TABLE_ENTRIES);
}

bool importer_may_descend(struct importer *importer, size_t depth)
{
    return depth <= LIMIT_STACK_DEPTH || error_set(importer->error, LIMIT_STACK_DEPTH_MESSAGE);
}

bool importer_overflow(struct importer *importer)
{
    return error_set(importer->error,
                     "a weight or a sum of weights overflows the limit of 64 bits; the file may be damaged");
}

bool importer_put(struct importer *importer, struct sample sample)
{
    sink_put(importer->sink, sample);
    return profile_check(importer->profile, importer->error);
}

void importer_report_skipped(struct importer *importer, const struct skipped_lines *skipped, const char *expected)
{
    importer->skipped = *skipped;
    skipped_report(skipped, importer->input, expected, importer->diagnostics);
}

void importer_warn_cut(const struct importer *importer, const char *consequence)
{
    diagnostics_warn(importer->diagnostics, "%s: the profile is cut short at byte %llu; %s",
                     input_name(importer->input), (unsigned long long)input_offset(importer->input), consequence);
}
