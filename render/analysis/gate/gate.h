/* --fail-over and --budget: from a profile or a comparison to a verdict. */
#pragma once

#include "formats/core/diagnostics.h"
#include "render/analysis/gate/verdict.h"
#include "render/analysis/sampling.h"

struct gate_options {
    double fail_over, fail_over_elapsed; /* percentages; negative where not given */
    bool require_verdict;
    struct option_texts budgets;
};

extern const struct option_group gate_group;

struct gate;

struct gate *gate_create(const struct gate_options *options, struct error *error);
void gate_destroy(struct gate *gate);
bool gate_needs_baseline(const struct gate *gate);

/* False where the runs do not hold what the gate is to judge. */
bool gate_can_judge(const struct gate *gate, const struct comparison *comparison, struct error *error);
/* Both fill a zeroed verdict, and are safe from several threads. The budgets hold for the side after. */
void gate_judge_comparison(const struct gate *gate, const struct comparison *comparison, struct verdict *verdict);
void gate_judge_profile(const struct gate *gate, const struct profile *profile, struct verdict *verdict);
/* Amends a verdict whose `history` has been filled since. */
void gate_judge_history(const struct gate *gate, struct verdict *verdict);
/* False if a budget's pattern took too long to match, so that its verdict is wrong. */
bool gate_check(const struct gate *gate, struct error *error);
/* Warns of each budget that has matched in no profile, even when quiet. */
void gate_warn_of_unused(const struct gate *gate, const struct diagnostics *diagnostics);
