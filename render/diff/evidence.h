/* What each run measured for each stack and function of a comparison, and how the risk of a false alarm is shared out
 * among them. */
#pragma once

#include "render/diff/noise.h"

/* The distinct things of one kind that are compared. */
struct family {
    double risk;
    double amount; /* their sum, over both sides */
    size_t count;
};

struct evidence {
    struct noise noise;
    double assumed_drift;
    double risk;
    /* By enum measure: rows of one amount for each run. A function's row is the id of its name. */
    double *stacks[2], *functions[2];
    size_t function_rows;
    struct family stack_family, function_family;
};

/* The caller fills `noise` but for its totals and drift, `assumed_drift`, `risk` and stacks[MEASURE_SELF]. */
void evidence_complete(struct evidence *evidence, const struct profile *profile);
void evidence_destroy(struct evidence *evidence);

static inline double *evidence_row(const struct evidence *evidence, double *rows, size_t index)
{
    return rows + index * noise_run_count(&evidence->noise);
}

void evidence_add_row(const struct evidence *evidence, double *into, const double *amounts);
/* The part of the risk that falls to a member of `family` with these amounts. */
double evidence_risk(const struct evidence *evidence, struct family family, const double *amounts);
/* Judges amounts as those of a function. */
struct change evidence_judge(const struct evidence *evidence, const double *amounts);
