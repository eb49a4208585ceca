#include "formats/codecs/firefox/firefox.h"

#include "formats/core/json/cursor.h"

static enum probe_answer probe(struct span prefix, bool whole)
{
    (void)whole;
    if (!json_starts_object(prefix))
        return PROBE_NO;
    bool has_meta = json_has_key(prefix, SPAN("\"meta\""));
    if (has_meta && json_has_key(prefix, SPAN("\"preprocessedProfileVersion\"")))
        return PROBE_CERTAIN;
    bool has_tables = json_has_key(prefix, SPAN("\"stackTable\"")) || json_has_key(prefix, SPAN("\"frameTable\"")) ||
                      json_has_key(prefix, SPAN("\"stackwalk\""));
    return has_tables && (has_meta || json_has_key(prefix, SPAN("\"threads\""))) ? PROBE_LIKELY : PROBE_NO;
}

static const char *const extensions[] = {"firefox.json", NULL};

const struct format format_firefox = {
    .name = "firefox",
    .summary = "the Firefox Profiler's and samply's JSON",
    .extensions = extensions,
    .traits =
        FORMAT_HAS_COMMANDS | FORMAT_HAS_TIMES | FORMAT_KEEPS_ORDER | FORMAT_HAS_THREAD_IDS | FORMAT_WRITES_TIMELINE,
    .probe = probe,
    .read = firefox_read,
    .write = firefox_write,
};
