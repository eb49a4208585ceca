#include "formats/exchange/events.h"

#include "formats/core/text.h"

enum {
    LISTED_NAME_BYTES = 80,
    LIST_BYTES = 500,
};

void events_list(struct buffer *out, const struct span *names, size_t count, size_t except)
{
    const char *separator = "";
    for (size_t i = 0; i < count; i++) {
        if (i == except)
            continue;
        buffer_add(out, span_of(separator));
        if (out->size > LIST_BYTES) {
            buffer_add(out, SPAN("..."));
            return;
        }
        text_add_printable(out, span_head(names[i], LISTED_NAME_BYTES));
        separator = ", ";
    }
}

static size_t find_event(const struct span *names, size_t count, struct span wanted)
{
    for (size_t i = 0; i < count; i++)
        if (span_equal(names[i], wanted))
            return i;
    for (size_t i = 0; i < count; i++)
        if (facts_event_matches(names[i], wanted))
            return i;
    return count;
}

bool events_choose(const struct span *names, size_t count, size_t *chosen, const struct input *input,
                   const struct read_options *options, struct error *error)
{
    CLEANUP(buffer_deinit) struct buffer list = {0};
    if (options->event)
        *chosen = find_event(names, count, span_of(options->event));
    events_list(&list, names, count, *chosen);
    if (*chosen >= count)
        return error_set(error, "has no event '%s'; choose one of: %s", options->event, buffer_text(&list));
    if (!options->event && count > 1)
        diagnostics_note(options->diagnostics, "%s: showing %.*s; --event picks another: %s", input_name(input),
                         SPAN_ARGS(span_head(names[*chosen], LISTED_NAME_BYTES)), buffer_text(&list));
    return true;
}
