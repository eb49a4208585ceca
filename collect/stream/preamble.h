/* What every file of a recording starts with: the header, the facts of the run, the events, the vdso and the kernel's
 * mapping. Starts zeroed. */
#pragma once

#include "collect/stream/stream.h"

struct preamble {
    struct buffer events, bytes;
    uint64_t invented_ids;
    uint32_t stack_bytes;
    bool has_kernel_stacks;
};

void preamble_deinit(struct preamble *preamble);
/* As stream_add_event. */
uint64_t preamble_add_event(struct preamble *preamble, const struct perf_event_attr *attr,
                            const struct event_description *description, const uint64_t *ids, size_t id_count);
void preamble_write_description(struct buffer *out, uint64_t id, const struct event_description *description);
/* Fills `bytes`, once all events are there. */
void preamble_complete(struct preamble *preamble, const struct run_description *run);
