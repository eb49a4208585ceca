/* Samples as the kernel writes them for a sampler's events. */
#pragma once

#include "formats/recording/writer.h"

/* `fields` then points into the record, and its stack is the part that the kernel filled. */
void sample_parse(const struct perf_event_attr *attr, const struct perf_event_header *record,
                  struct perf_sample_fields *fields);
/* Shortens `fields` by the user part of its callchain, unless the kernel's walk along frame pointers got beyond
 * the stack copy, as it does from Go's system stack or in a very deep one. perf shows such a part beside its own
 * unwinding. */
void sample_drop_repeated_chain(const struct perf_event_attr *attr, struct perf_sample_fields *fields);
/* Appends the record with only as much callchain and stack copy as `fields` has. Most of a copy is never filled. */
void sample_append_trimmed(struct buffer *out, const struct perf_event_header *record,
                           const struct perf_sample_fields *fields);
/* The address at which the stack copy ended, if that was before it was full; else 0. */
uint64_t sample_early_end(const struct perf_event_attr *attr, const struct perf_sample_fields *fields);
