#include "render/batch/outcome.h"

#include "formats/core/text.h"
#include "formats/model/amount.h"

bool outcome_was_compared(const struct benchmark *benchmark)
{
    const struct verdict *verdict = &benchmark->verdict;
    return verdict->compared || (verdict->history.commit && verdict->has_limit);
}

enum outcome outcome_of(const struct benchmarks *benchmarks, const struct benchmark *benchmark)
{
    static const enum outcome of_verdict[] = {
        [VERDICT_NONE] = OUTCOME_PROFILED,
        [VERDICT_REGRESSED] = OUTCOME_REGRESSED,
        [VERDICT_IMPROVED] = OUTCOME_IMPROVED,
        [VERDICT_UNCHANGED] = OUTCOME_UNCHANGED,
        [VERDICT_INCONCLUSIVE] = OUTCOME_INCONCLUSIVE,
    };
    if (benchmark->problem)
        return OUTCOME_ERROR;
    if (!benchmark->runs[SIDE_AFTER].count)
        return OUTCOME_MISSING;
    if (benchmarks->has_baseline && !outcome_was_compared(benchmark) && !benchmark->verdict.fails)
        return OUTCOME_NEW;
    return of_verdict[benchmark->verdict.kind];
}

const char *outcome_name(enum outcome outcome)
{
    static const char *const names[OUTCOMES] = {"regressed", "error",   "inconclusive", "improved",
                                                "new",       "missing", "unchanged",    "profiled"};
    return names[outcome];
}

bool outcome_has_files(enum outcome outcome)
{
    return outcome != OUTCOME_ERROR && outcome != OUTCOME_MISSING;
}

size_t outcome_count(const struct benchmarks *benchmarks, enum outcome outcome)
{
    size_t count = 0;
    for (size_t i = 0; i < benchmarks->count; i++)
        count += outcome_of(benchmarks, &benchmarks->items[i]) == outcome;
    return count;
}

const struct benchmark *outcome_next(const struct benchmarks *benchmarks, size_t *position)
{
    while (*position < OUTCOMES * benchmarks->count) {
        size_t at = (*position)++;
        const struct benchmark *benchmark = &benchmarks->items[at % benchmarks->count];
        if (outcome_of(benchmarks, benchmark) == at / benchmarks->count)
            return benchmark;
    }
    return NULL;
}

void outcome_add_tally(struct buffer *out, const struct benchmarks *benchmarks)
{
    size_t start = out->size;
    for (enum outcome outcome = 0; outcome < OUTCOMES; outcome++) {
        size_t count = outcome_count(benchmarks, outcome);
        if (count)
            buffer_format(out, "%s%zu %s%s", out->size > start ? ", " : "", count, outcome_name(outcome),
                          outcome == OUTCOME_ERROR && count > 1 ? "s" : "");
    }
}

void outcome_add_reason(struct buffer *out, const struct benchmarks *benchmarks, const struct benchmark *benchmark)
{
    enum outcome outcome = outcome_of(benchmarks, benchmark);
    if (outcome == OUTCOME_ERROR)
        text_add_printable(out, span_of(benchmark->problem));
    else if (outcome == OUTCOME_MISSING)
        buffer_add(out, SPAN("only in the baseline"));
    else if (outcome == OUTCOME_NEW)
        buffer_add(out, SPAN("not in the baseline"));
    else
        verdict_add_reason(out, &benchmark->verdict);
}

void outcome_add_total(struct buffer *out, const struct benchmark *benchmark, enum side side)
{
    const struct verdict *verdict = &benchmark->verdict;
    if (benchmark->problem || !benchmark->runs[SIDE_AFTER].count || (side == SIDE_BEFORE && !verdict->compared))
        return;
    amount_add(out, side == SIDE_BEFORE ? verdict->total.before : benchmark->total, verdict->facts.unit,
               verdict->facts.event);
}
