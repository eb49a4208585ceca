#include "formats/exchange/importer.h"

#include "formats/core/limits.h"
#include "formats/core/names/name.h"

void importer_deinit(struct importer *importer)
{
    buffer_deinit(&importer->scratch);
}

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
    unsigned flags = read_options_name_flags(importer->options);
    if (importer->style == NAMES_FINAL) {
        buffer_add(name, symbol);
        name_make_foldable(name, 0);
    } else {
        name_clean(name, symbol, importer->style == NAMES_FREE_TEXT ? flags | NAME_FROM_JIT : flags);
    }
    return profile_add_string(importer->profile, name->size ? buffer_span(name) : SPAN(UNKNOWN_NAME));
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

void importer_warn_cut(const struct importer *importer, const char *consequence)
{
    diagnostics_warn(importer->options->diagnostics, "%s: the profile is cut short at byte %llu; %s",
                     input_name(importer->input), (unsigned long long)input_offset(importer->input), consequence);
}
