/* Carries the kernel's records into the stream, leaving out what fold does not need and adding what the kernel does not
 * tell. */
#pragma once

#include "collect/engines/perf/pacer.h"
#include "collect/engines/perf/sampler.h"
#include "collect/engines/perf/stack_pages.h"
#include "formats/core/map.h"

/* Zero it, then set the first group of fields. */
struct forwarder {
    struct buffer *out;
    perf_sampler_filter *filter;
    void *filter_context;
    /* Describe each process from /proc when it first appears: in a cgroup, one may do so at any time. */
    bool discovers_processes;
    /* A thread that was born while we attached may have both its creator's events and its own. */
    bool may_see_double;

    uint64_t reported_lost, throttles, births, exits;
    struct map known_processes;
    struct stack_pages stack_pages;
    struct map sources; /* thread, ring and event -> the one id whose samples count */
};

/* Where a sample came from. */
struct forwarder_source {
    const struct perf_event_attr *attr;
    size_t event, ring;
    double scale;        /* for its weight; 0 leaves that alone */
    struct pacer *pacer; /* or NULL */
    uint32_t owner;      /* the thread on which a paced event was opened */
    struct span capture;
};

void forwarder_deinit(struct forwarder *forwarder);
void forwarder_take_sample(struct forwarder *forwarder, const struct perf_event_header *record,
                           struct forwarder_source source);
void forwarder_take_other(struct forwarder *forwarder, const struct perf_event_header *record);
