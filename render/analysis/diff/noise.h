/* Telling a change from noise. The head of noise.c gives the method.
 *
 * A thing that is compared (the total, a function, a stack) comes as its `amounts`: one for each run, the runs before
 * and then the runs after. */
#pragma once

#include <stddef.h>

#include "formats/model/runs.h"
#include "render/analysis/diff/change.h"

/* Where nothing has changed: the chance that the total or any function is said to have, and that any frame of a picture
 * is coloured. A stray colour costs less than a failed build. */
#define NOISE_RISK 0.01
#define NOISE_FRAME_RISK 0.05

/* Fewer rounds do not show their own spread, and are judged as runs without a pairing. */
#define NOISE_FEWEST_ROUNDS 4

#define NOISE_SHIFT_STEPS 128

struct noise {
    size_t runs[SIDES];
    double sample_amount[SIDES]; /* of one sample */
    double total[SIDES];         /* the mean of the runs' totals */
    double drift; /* the standard deviation of an amount between runs, as a fraction of it; for paired runs, that of the
                     difference of their totals */
    bool of_shares; /* every run was scaled to the same total */
    bool ignored;
    bool paired;              /* the runs at one index of the two sides met the same machine */
    const double *run_totals; /* the amounts of the whole profile */
    /* By what fraction the functions differ, as far as drift can explain it: evenly spaced quantiles, by amount. */
    double shifts[NOISE_SHIFT_STEPS + 1];
};

static inline size_t noise_run_count(const struct noise *noise)
{
    return noise->runs[SIDE_BEFORE] + noise->runs[SIDE_AFTER];
}

static inline bool noise_is_measured(const struct noise *noise)
{
    return noise_run_count(noise) > 2;
}

/* Sets `shifts`, and refines the assumed `drift` where there are several runs, from the own amounts of all functions.
 */
void noise_calibrate(struct noise *noise, const double *amounts, size_t function_count);
double noise_mean(const struct noise *noise, const double *amounts, enum side side);
/* `risk` is this comparison's part of the chance of a false alarm. */
struct change noise_judge(const struct noise *noise, const double *amounts, double risk);

/* What would show a change of this size nine times in ten. Either is enough. */
struct effort {
    double runs;    /* a side, as long as these */
    double samples; /* a run, in as many runs as now; 0 where no number would do */
};

struct effort noise_effort(const struct noise *noise, const double *amounts, double risk);

/* The values that a normal variable, and one of Student's t, exceed in size with chance `risk`. */
double noise_normal_bound(double risk);
double noise_student_bound(double risk, double freedom);
