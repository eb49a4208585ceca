/* What each run measured for each stack and function of a comparison, and how the risk of a false alarm is shared out
 * among them. */
#pragma once

#include "formats/model/profile.h"
#include "render/analysis/diff/noise.h"

/* The part of the risk that is kept for the profile's total. */
#define MEASUREMENTS_TOTAL_PART 0.2

/* The distinct things of one kind that are compared. */
struct family {
    double risk;
    double amount; /* their sum, over both sides */
    size_t count;
};

struct measurements {
    struct noise noise;
    double assumed_drift;
    double risk;
    /* By enum measure: rows of one amount for each run. A function's row is the id of its name. */
    double *stacks[2], *functions[2];
    size_t function_rows;
    struct family stack_family, function_family;
};

/* The caller fills `noise` but for its totals and drift, `assumed_drift`, `risk` and stacks[MEASURE_SELF]. */
void measurements_complete(struct measurements *measurements, const struct profile *profile);
void measurements_destroy(struct measurements *measurements);

static inline double *measurements_row(const struct measurements *measurements, double *rows, size_t index)
{
    return rows + index * noise_run_count(&measurements->noise);
}

void measurements_add_row(const struct measurements *measurements, double *into, const double *amounts);
double measurements_total_risk(const struct measurements *measurements);
/* The part of the risk that falls to a member of `family` with these amounts. */
double measurements_risk(const struct measurements *measurements, struct family family, const double *amounts);
/* Judges amounts as those of a function. */
struct change measurements_judge(const struct measurements *measurements, const double *amounts);
