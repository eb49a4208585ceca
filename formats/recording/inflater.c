#include "formats/recording/inflater.h"

#include <zstd.h>

#include "formats/recording/layout.h"

enum {
    INFLATE_STEP = 256 << 10
};

void inflater_deinit(struct inflater *inflater)
{
    buffer_deinit(&inflater->inflated);
    ZSTD_freeDStream(inflater->zstd);
}

static bool pass_on(struct buffer *inflated, inflater_receiver *receiver, void *context, struct error *error)
{
    struct span rest = buffer_span(inflated);
    for (struct perf_event_header header; rest.size >= sizeof header; rest = span_after(rest, header.size)) {
        memcpy(&header, rest.data, sizeof header);
        if (header.size > rest.size)
            break;
        if (!receiver(context, span_head(rest, header.size), error))
            return false;
    }
    memmove(inflated->data, rest.data, rest.size);
    inflated->size = rest.size;
    return true;
}

bool inflater_add(struct inflater *inflater, struct span data, inflater_receiver *receiver, void *context,
                  struct error *error)
{
    if (!inflater->zstd)
        inflater->zstd = ZSTD_createDStream();
    if (!inflater->zstd)
        memory_exhausted();
    ZSTD_inBuffer from = {data.data, data.size, 0};
    for (bool full = false; from.pos < from.size || full;) {
        ZSTD_outBuffer to = {buffer_reserve(&inflater->inflated, INFLATE_STEP), INFLATE_STEP, 0};
        size_t result = ZSTD_decompressStream(inflater->zstd, &to, &from);
        if (ZSTD_isError(result))
            return error_set(error, "a compressed record is damaged (%s)", ZSTD_getErrorName(result));
        inflater->inflated.size += to.pos;
        full = to.pos == to.size;
        if (!pass_on(&inflater->inflated, receiver, context, error))
            return false;
    }
    return true;
}
