/* Exact waiting times, for those who may sample in the kernel: perf_event copies a thread's stack as it gives up its
 * processor, and says when it gets one again. */
#pragma once

#include "collect/engines/engine.h"

struct switches;

/* In the engine's attach. Sets `*created` only on START_DONE. Finding wakers needs a tracepoint. */
enum start_result switches_create(struct run *run, const char *event_name, bool finds_wakers, struct switches **created,
                                  struct error *error);
void switches_destroy(struct switches *switches);

/* For the engine's functions of the same names. */
void switches_drain(struct switches *switches);
void switches_set_paused(struct switches *switches, bool paused);
void switches_read_totals(struct switches *switches, struct run_totals *totals);
void switches_stop(struct switches *switches);
