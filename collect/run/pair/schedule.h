/* How many rounds a paired recording gets: the number that was asked for, or as many as it takes to know the ratio of
 * the two sides well, within a time. Starts zeroed but for the first group of fields. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "formats/model/runs.h"

#define SCHEDULE_FEWEST_ROUNDS 6
#define SCHEDULE_MOST_ROUNDS 200

struct schedule {
    uint64_t rounds_asked; /* or 0 */
    uint64_t time_ns;

    uint64_t rounds, spent_ns;
    uint64_t measured_ns;        /* of the baseline */
    double log_sum, log_squares; /* of the rounds' ratios */
};

/* `costs` is each side's CPU time, or its elapsed time where that is what is compared. `took_ns` is how long the round
 * took in all. */
void schedule_add_round(struct schedule *schedule, const uint64_t costs[SIDES], uint64_t took_ns);
bool schedule_wants_more(const struct schedule *schedule);
