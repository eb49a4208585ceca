/* What came of each profile of a batch, in the words that all its summaries share. */
#pragma once

#include "render/batch/benchmarks.h"

/* In the order in which summaries list them. */
enum outcome {
    OUTCOME_REGRESSED,
    OUTCOME_ERROR,
    OUTCOME_INCONCLUSIVE,
    OUTCOME_IMPROVED,
    OUTCOME_NEW,
    OUTCOME_MISSING,
    OUTCOME_UNCHANGED,
    OUTCOME_PROFILED, /* no baseline and no budget */
    OUTCOMES,
};

/* With a baseline, or by the gate with its history. */
bool outcome_was_compared(const struct benchmark *benchmark);
enum outcome outcome_of(const struct benchmarks *benchmarks, const struct benchmark *benchmark);
const char *outcome_name(enum outcome outcome);
/* Whether its page and pictures were written. */
bool outcome_has_files(enum outcome outcome);
size_t outcome_count(const struct benchmarks *benchmarks, enum outcome outcome);
/* Visits the benchmarks by outcome, then by name. Start `*position` at 0. NULL at the end. */
const struct benchmark *outcome_next(const struct benchmarks *benchmarks, size_t *position);

/* These append printable text. "1 regressed, 4 unchanged": */
void outcome_add_tally(struct buffer *out, const struct benchmarks *benchmarks);
void outcome_add_reason(struct buffer *out, const struct benchmarks *benchmarks, const struct benchmark *benchmark);
/* A side's total, or nothing where it has none. */
void outcome_add_total(struct buffer *out, const struct benchmark *benchmark, enum side side);
