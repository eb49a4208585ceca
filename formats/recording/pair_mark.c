#include "formats/recording/pair_mark.h"

#include "formats/recording/description.h"

bool pair_mark_peek(struct input *input, struct pair_mark *mark)
{
    struct perf_event_header header;
    struct span bytes = input_peek(input, PERF_PIPE_HEADER_SIZE + sizeof header);
    if (bytes.size < PERF_PIPE_HEADER_SIZE + sizeof header || !span_starts_with(bytes, SPAN(PERF_MAGIC)))
        return false;
    memcpy(&header, bytes.data + PERF_PIPE_HEADER_SIZE, sizeof header);
    size_t size = PERF_PIPE_HEADER_SIZE + header.size;
    bytes = span_head(input_peek(input, size), size);
    struct fact fact;
    if (bytes.size < size || !fact_decode(span_after(bytes, PERF_PIPE_HEADER_SIZE), &fact) || fact.kind != FACT_PAIR)
        return false;
    *mark = (struct pair_mark){.round = fact_number(&fact, "round"),
                               .side = fact_text(&fact, "side"),
                               .pairing = fact_text(&fact, "pairing"),
                               .failure = fact_text(&fact, "failure"),
                               .peak_bytes = fact_number(&fact, "peak_rss_bytes"),
                               .instructions = fact_number(&fact, "instructions"),
                               .size = size};
    return true;
}
