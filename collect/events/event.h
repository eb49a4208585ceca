/* Events, named as perf names them:
 *
 *     cycles  page-faults  LLC-load-misses  r01c2  cpu/event=0xc2,umask=1/  sched:sched_switch  call:malloc@libc
 *
 * each but the last with optional modifiers: `:u`, `:k`, `:p` to `:ppp`. */
#pragma once

#include "collect/events/pmu.h"
#include "collect/events/tracefs.h"
#include "collect/target/target.h"
#include "formats/recording/writer.h"

struct event {
    char *name;       /* as the user wrote it */
    const char *unit; /* of its count */
    struct perf_event_attr attr;
    struct buffer format; /* of a tracepoint's fields */
    struct pmu_units units;
    bool needs_kernel; /* it happens only there */
    bool is_call;
};

/* Zero it, then set `target`, which may be NULL where no call is to be found by it. */
struct event_list {
    const struct target *target;
    ARRAY(struct event) events;
    struct tracefs tracefs;
};

/* Removes the probes of calls, so close their descriptors first. */
void event_list_deinit(struct event_list *list);
/* Adds the events of a list with commas. Call it before there is a second thread. */
bool event_list_add(struct event_list *list, const char *text, struct error *error);
/* Whether it takes one of the processor's few counters, which the kernel may give out in turns. */
bool event_takes_counter(const struct event *event);
/* Whether it happens whenever a program runs, so that a count of 0 shows a counter that does not work. */
bool event_is_constant(const struct event *event);
/* Whether it counts all the time for which a thread runs. */
bool event_is_cpu_time(const struct event *event);
/* Sets how often the event is sampled. 0 is for what the user did not choose. Returns the nominal period, or 0. */
uint64_t event_set_rate(struct event *event, uint64_t frequency, uint64_t period);
