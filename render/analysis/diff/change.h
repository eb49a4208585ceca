/* How one thing differs between the two sides. */
#pragma once

#include <stdbool.h>

enum measure {
    MEASURE_TOTAL, /* with callees */
    MEASURE_SELF,
};

/* Amounts are in the profile's unit, as profile_amount gives them, and a side's is the mean of its runs. */
struct change {
    double before, after;
    double low, high;  /* the interval of after - before, widened for the number of things compared */
    bool beyond_noise; /* the interval leaves out 0; with --noise off, the sides differ at all */
};

static inline double change_percent(struct change change)
{
    return 100 * (change.after - change.before) / change.before;
}
