#include "formats/codecs/callgrind/callgrind.h"

/* The first line is optional, and cachegrind and older writers lack it. */
static enum probe_answer probe(struct span prefix, bool whole)
{
    (void)whole;
    bool has_events = false;
    struct span line;
    while (span_take_field(&prefix, '\n', &line)) {
        if (span_equal(span_trim(line), SPAN("# callgrind format")))
            return PROBE_CERTAIN;
        if (has_events && span_starts_with(line, SPAN("fn=")))
            return PROBE_CERTAIN;
        has_events |= span_starts_with(line, SPAN("events:"));
    }
    return PROBE_NO;
}

static const char *const extensions[] = {"callgrind", NULL};

const struct format format_callgrind = {
    .name = "callgrind",
    .summary = "valgrind's call graph, as KCachegrind reads it",
    .extensions = extensions,
    .probe = probe,
    .read = callgrind_read,
    .write = callgrind_write,
};
