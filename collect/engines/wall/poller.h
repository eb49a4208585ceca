/* Looks at every thread at each tick, and gives it the time since the tick before. */
#pragma once

#include "collect/engines/engine.h"

/* Where the stack of a running thread comes from. */
enum running_source {
    RUNNING_LEFT_OUT,
    RUNNING_BY_PERF, /* its latest perf_event sample */
    RUNNING_BY_PTRACE,
};

struct poller_options {
    const char *event_name;
    uint64_t period_ns;
    uint64_t count; /* of ticks, after which the recording ends; 0 for no limit */
    enum running_source source;
    bool finds_holders; /* of mutexes */
    bool only_waits;    /* the source serves just the holders */
};

struct poller;

/* In the engine's attach. Sets `*created` only on START_DONE. */
enum start_result poller_create(struct run *run, const struct poller_options *options, struct poller **created,
                                struct error *error);
void poller_destroy(struct poller *poller);

/* For the engine's functions of the same names. */
void poller_drain(struct poller *poller);
void poller_set_paused(struct poller *poller, bool paused);
void poller_reap(struct poller *poller);
void poller_stop(struct poller *poller);
