#include "formats/codecs/speedscope/speedscope.h"

#include "formats/core/json/cursor.h"

static enum probe_answer probe(struct span prefix, bool whole)
{
    (void)whole;
    if (!json_starts_object(prefix))
        return PROBE_NO;
    if (json_has_key(prefix, SPAN("\"$schema\"")) && span_find(prefix, SPAN("speedscope.app")))
        return PROBE_CERTAIN;
    if (json_has_key(prefix, SPAN("\"shared\"")) && json_has_key(prefix, SPAN("\"frames\"")))
        return PROBE_LIKELY;
    bool has_stacks = json_has_key(prefix, SPAN("\"events\"")) || json_has_key(prefix, SPAN("\"samples\""));
    return has_stacks && json_has_key(prefix, SPAN("\"profiles\"")) ? PROBE_LIKELY : PROBE_NO;
}

static const char *const extensions[] = {"speedscope", "speedscope.json", NULL};

const struct format format_speedscope = {
    .name = "speedscope",
    .summary = "speedscope's JSON, sampled or evented",
    .extensions = extensions,
    .traits = FORMAT_KEEPS_ORDER | FORMAT_HAS_TIMES | FORMAT_HAS_COMMANDS | FORMAT_WRITES_TIMELINE,
    .probe = probe,
    .read = speedscope_read,
    .write = speedscope_write,
};
