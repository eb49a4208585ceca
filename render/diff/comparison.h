/* Two sides, each of one run or more, laid over one profile. Several threads may read a comparison. */
#pragma once

#include "formats/model/profile.h"

enum measure {
    MEASURE_TOTAL, /* with callees */
    MEASURE_SELF,
};

enum side {
    SIDE_BEFORE,
    SIDE_AFTER,
    SIDES,
};

/* Amounts are in the profile's unit, as profile_amount gives them, and a side's is the mean of its runs. */
struct change {
    double before, after;
    double low, high;  /* the interval of after - before, widened for the number of things compared */
    bool beyond_noise; /* the interval leaves out 0; with --noise off, the sides differ at all */
};

struct comparison_side {
    struct profile_facts facts; /* its runs', merged, so the counts are sums over `runs` */
    size_t runs;
    /* By stack, in the scale of the comparison's profile: the mean own weight, and that with the callees'. */
    uint64_t *weights, *totals;
};

struct comparison {
    /* The stacks of both sides. A stack's own weight is the larger of its two, so that a picture laid out from it has
     * room for what vanished and for what is new. */
    struct profile *profile;
    struct comparison_side sides[SIDES];
    enum measure colour_by; /* --diff-by */
    bool normalized;        /* --normalize: every run was scaled to the mean total of the after side */
    bool ignores_noise;     /* --noise off */
    struct evidence *evidence;
};

/* Computed on each call, in a fraction of a microsecond. The total of ROOT_STACK is the whole profile. */
struct change comparison_of_stack(const struct comparison *comparison, stack_id stack, enum measure measure);
/* The same for a function wherever it is called, counted once under recursion. `name` is a frame's name. */
struct change comparison_of_function(const struct comparison *comparison, string_id name, enum measure measure);
