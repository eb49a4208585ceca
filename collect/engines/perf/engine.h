/* The options of the perf_event engine, which --stat and --list share. */
#pragma once

#include "collect/engines/engine.h"
#include "collect/events/event.h"

struct perf_settings {
    struct option_texts events;
    uint64_t period;
};

extern const struct option_group perf_options;

/* Adds the events of every -e. */
bool perf_settings_add_events(const struct perf_settings *settings, struct event_list *list, struct error *error);
