/* Samples as the kernel writes them for a sampler's events. */
#pragma once

#include "formats/perf/writer.h"

/* `fields` then points into the record, and its stack is the part that the kernel filled. */
void sample_parse(const struct perf_event_attr *attr, const struct perf_event_header *record,
                  struct perf_sample_fields *fields);
/* Appends the record without the unfilled part of its stack copy, which is most of it. */
void sample_append_trimmed(struct buffer *out, const struct perf_event_header *record,
                           const struct perf_sample_fields *fields);
