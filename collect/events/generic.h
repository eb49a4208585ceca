/* The events that Linux names alike on every processor: hardware, cache and software. */
#pragma once

#include "collect/events/event.h"

/* Fills in all but the event's name; false if there is no such event. */
bool generic_encode(struct span name, struct event *event);
/* Appends every name but the aliases, one a line. */
void generic_list(struct buffer *names);
