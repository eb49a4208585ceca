/* Two sides, each of one run or more, laid over one profile. Several threads may read a comparison. */
#pragma once

#include "formats/core/options.h"
#include "formats/model/profile.h"
#include "formats/model/runs.h"
#include "render/analysis/diff/resources.h"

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
    bool drift_stated;      /* --drift */
    enum pairing pairing;
    struct resource_change resources[RESOURCES];
    struct measurements *measurements;
};

struct comparison_options {
    int colour_by; /* enum measure */
    int noise_off;
    double drift_percent;
    bool drift_stated;
    bool normalize, strip_hex;
};

extern const struct option_group comparison_group;

/* The runs before, then the runs after; at least one of each. */
struct comparison_runs {
    struct profile *const *profiles;
    const double *sample_amounts; /* by run: what one sample weighs, in the profile's unit */
    size_t counts[SIDES];
    size_t comparisons; /* how many comparisons, this one too, share the risk of a false alarm */
    enum pairing pairing;
};

/* Keeps nothing of the runs. Fails on different events or units. */
struct comparison *comparison_create(const struct comparison_runs *runs, const struct comparison_options *options,
                                     struct error *error);
/* The same runs over other stacks. `into` has those stacks and no weights, and the result takes it over. The own weight
 * of stack s moves to targets[s], which may be DROPPED_STACK. */
struct comparison *comparison_regroup(const struct comparison *comparison, struct profile *into,
                                      const stack_id *targets) __attribute__((returns_nonnull));
void comparison_destroy(struct comparison *comparison);

/* Computed on each call, in a fraction of a microsecond. The total of ROOT_STACK is the whole profile. */
struct change comparison_of_stack(const struct comparison *comparison, stack_id stack, enum measure measure);
/* The same for a function wherever it is called, counted once under recursion. `name` is a frame's name. */
struct change comparison_of_function(const struct comparison *comparison, string_id name, enum measure measure);
/* The standard deviation between runs that the intervals allow for, as a fraction: assumed, or measured where there are
 * more than two runs. For paired runs, that of the difference within a round. */
double comparison_drift(const struct comparison *comparison);
