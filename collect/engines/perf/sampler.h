/* Samples a run's target through perf_event: opens events on every thread and CPU, and moves their records from the
 * rings to the stream. It also records each fork, exit, name and mapping, paused or not. */
#pragma once

#include "collect/engines/engine.h"
#include "collect/events/event.h"

struct perf_sampler;

/* Sees each record before it is written, in order within one CPU only; false drops it. `sample` is NULL unless the
 * record is one. Both are valid during the call. The filter may append records of its own to the stream's buffer. */
typedef bool perf_sampler_filter(void *context, const struct perf_event_header *record,
                                 const struct perf_sample_fields *sample);

struct perf_sampler *perf_sampler_create(struct run *run);
void perf_sampler_destroy(struct perf_sampler *sampler);

/* Adds an event. `attr` comes from perf_attr_init, with its period or frequency and any bits such as context_switch.
 * The sampler adds the stack that --call-graph asks for, inheritance, and enabling. Where the kernel may not be seen it
 * sets exclude_kernel, or with `needs_kernel` is refused. The description's texts must outlive the sampler. */
void perf_sampler_add(struct perf_sampler *sampler, const struct perf_event_attr *attr,
                      const struct event_description *description, bool needs_kernel);
/* The same for a named event, which must outlive the sampler. It is opened on each kind of core, and its weights make
 * up for time without a counter. One clock may be paced: see pacer.h. */
void perf_sampler_add_event(struct perf_sampler *sampler, const struct event *event,
                            const struct event_description *description, bool is_paced);
/* Adds a tracepoint whose samples have no stack, and are only for the filter to see. */
void perf_sampler_add_notices(struct perf_sampler *sampler, const struct perf_event_attr *attr);
/* Has the kernel drop the samples of the tracepoint added last, unless they meet a condition in tracefs's language. The
 * text must outlive the sampler. */
void perf_sampler_restrict(struct perf_sampler *sampler, const char *condition);
void perf_sampler_set_filter(struct perf_sampler *sampler, perf_sampler_filter *filter, void *context);
/* Call in the engine's attach. It declares the events and watches the rings only if it succeeds, so after a refusal
 * the engine may destroy the sampler and try another with fewer events. Starts paused if the run is. */
enum start_result perf_sampler_start(struct perf_sampler *sampler, struct error *error);
/* The index, in the order of adding, of the event with this sample id; -1 if it is none of them. */
int perf_sampler_event_of(const struct perf_sampler *sampler, uint64_t id);
bool perf_sampler_sees_kernel(const struct perf_sampler *sampler);

/* For the engine's functions of the same names. To stop, pause. */
void perf_sampler_drain(struct perf_sampler *sampler);
void perf_sampler_set_paused(struct perf_sampler *sampler, bool paused);
void perf_sampler_read_totals(struct perf_sampler *sampler, struct run_totals *totals);
/* How often the event with this index has happened while not paused, sampled or not. */
uint64_t perf_sampler_count(const struct perf_sampler *sampler, size_t event);
/* Warns of what makes the profile less than true: lost records, throttling, and children that outlive the
 * program. For the engine's stop, after a drain. */
void perf_sampler_report(struct perf_sampler *sampler);
