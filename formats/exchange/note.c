#include "formats/exchange/note.h"

#include "formats/codecs/folded/header.h"

enum {
    NOTE_BYTES = 16384
};

void note_add(struct buffer *out, const struct profile_facts *facts)
{
    struct profile *bare = profile_create();
    bare->facts = *facts;
    bare->facts.time_order = false;
    bare->facts.window = 0;
    folded_header_add(out, bare);
    profile_destroy(bare);
}

bool note_parse(struct span text, struct profile_facts *facts)
{
    if (text.size > NOTE_BYTES || !span_starts_with(text, SPAN(FOLDED_HEADER_PREFIX)))
        return false;
    struct error ignored;
    struct profile *bare = profile_create();
    bool parsed = folded_header_parse(bare, text, &ignored);
    if (parsed) {
        bare->facts.time_order = facts->time_order;
        bare->facts.has_timeline = facts->has_timeline;
        *facts = bare->facts;
    }
    profile_destroy(bare);
    return parsed;
}

void note_missing_positions(const struct profile *profile, const char *use, const struct diagnostics *diagnostics)
{
    for (frame_id id = 1; id < profile_frame_count(profile); id++)
        if (profile_frame(profile, id)->line)
            return;
    diagnostics_note(diagnostics, "the profile has no source positions, which %s needs; `fold --lines` adds them", use);
}
