/* collect's stream and perf.data. They hold no names and no unwound stacks, so only fold can read them: it takes the
 * records from formats/recording/ and feeds the sink itself. */
#include "formats/reading/codec.h"
#include "formats/recording/reader.h"

static enum probe_answer probe(struct span prefix, bool whole)
{
    (void)whole;
    return recording_has_magic(prefix) ? PROBE_CERTAIN : PROBE_NO;
}

static bool refuse(struct importer *importer)
{
    return error_set(importer->error,
                     "this is a raw recording that has not been through flamepipe's fold (the system has another "
                     "program of that name); use `flamepipe fold`, or run `eval \"$(flamepipe env)\"` first");
}

const struct format format_perf = {
    .name = "perf",
    .summary = "collect's stream, and perf.data",
    .traits = FORMAT_BINARY | FORMAT_HAS_COMMANDS | FORMAT_HAS_TIMES | FORMAT_KEEPS_ORDER | FORMAT_HAS_THREAD_IDS |
              FORMAT_HAS_STATES | FORMAT_HAS_SNAPSHOTS,
    .probe = probe,
    .read = refuse,
};
