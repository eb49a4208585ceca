#include "collect/run/pair/schedule.h"

#include <math.h>

#include "collect/system/clock.h"

/* Enough is when the standard error of the total's ratio is this small, from this many rounds, */
#define ENOUGH_ERROR 0.0015
#define ENOUGH_ROUNDS 10
/* and there are the samples to find the function that changed. */
#define ENOUGH_MEASURED_NS (10 * NS_PER_SECOND)

void schedule_add_round(struct schedule *schedule, const uint64_t costs[SIDES], uint64_t took_ns)
{
    double ratio = log(((double)costs[SIDE_AFTER] + 1) / ((double)costs[SIDE_BEFORE] + 1));
    schedule->rounds++;
    schedule->spent_ns += took_ns;
    schedule->measured_ns += costs[SIDE_BEFORE];
    schedule->log_sum += ratio;
    schedule->log_squares += ratio * ratio;
}

static bool knows_enough(const struct schedule *schedule)
{
    double count = (double)schedule->rounds;
    double variance = (schedule->log_squares - schedule->log_sum * schedule->log_sum / count) / (count - 1);
    return schedule->rounds >= ENOUGH_ROUNDS && schedule->measured_ns >= ENOUGH_MEASURED_NS &&
           variance / count <= ENOUGH_ERROR * ENOUGH_ERROR;
}

bool schedule_wants_more(const struct schedule *schedule)
{
    uint64_t rounds = schedule->rounds;
    if (schedule->rounds_asked)
        return rounds < schedule->rounds_asked;
    /* Rounds come in twos, so that each side starts first as often as the other. */
    if (rounds < SCHEDULE_FEWEST_ROUNDS || rounds % 2)
        return true;
    return rounds < SCHEDULE_MOST_ROUNDS && !knows_enough(schedule) &&
           schedule->spent_ns + 2 * schedule->spent_ns / rounds <= schedule->time_ns;
}
