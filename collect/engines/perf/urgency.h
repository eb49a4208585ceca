/* The niceness at which the rings are drained.
 *
 * Among hundreds of busy threads, a drain at the usual priority comes too late. But a high priority has a price where
 * the scheduler divides time among groups, such as sessions or containers: a group's share goes to each CPU by the
 * weight of its threads there. On a busy machine, a program on another CPU than ours is then left with almost none.
 * So the priority is raised only when a ring is filling or a crowd of threads is born, and then sinks back. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Starts zeroed. */
struct urgency {
    int niceness;
    uint64_t since;
    int64_t threads;
};

/* Each returns whether `niceness` has changed. */
bool urgency_raise(struct urgency *urgency, uint64_t now);
/* `threads` is the number that were born less the number that ended. */
bool urgency_end_round(struct urgency *urgency, int64_t threads, uint64_t now);
