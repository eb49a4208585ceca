/* One of a sampler's events: what is asked of the kernel, and the descriptors that count it. */
#pragma once

#include "collect/engines/perf/counters.h"
#include "collect/engines/perf/sampler.h"

struct sampled_event {
    struct perf_event_attr attr;
    struct event_description description;
    const struct event *named; /* or NULL */
    const char *condition;     /* or NULL */
    bool needs_kernel, is_paced, is_notice;
    struct counters counters;
    ARRAY(uint64_t) ids;
    double scale;
    struct counter_reading scaled; /* the reading from which `scale` was last taken */
    uint64_t next_scaling;
};

/* The most samples a second that the kernel allows. At least 1. */
uint64_t sampled_event_most_rate(void);

bool sampled_event_is_clock(const struct sampled_event *event);
/* Samples a second on a busy CPU, which for most events is a guess. */
uint64_t sampled_event_expected_rate(const struct sampled_event *event);

/* These two change `attr`, so they come before the event is opened. */
void sampled_event_limit_frequency(struct sampled_event *event, const struct diagnostics *diagnostics);
void sampled_event_add_stacks(struct sampled_event *event, const struct sampling *sampling);

void sampled_event_declare(const struct sampled_event *event, struct stream *stream, bool has_samples);
/* The sums over all its descriptors. */
struct counter_reading sampled_event_read(const struct sampled_event *event);
/* For an event that shares a hardware counter with others. Call it before each drain. */
void sampled_event_update_scale(struct sampled_event *event);
/* Says so if it had a hardware counter for only part of the time, or never. */
void sampled_event_report(const struct sampled_event *event, const struct diagnostics *diagnostics);
