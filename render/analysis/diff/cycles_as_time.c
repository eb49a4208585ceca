#include "render/analysis/diff/cycles_as_time.h"

#include <math.h>
#include <stdlib.h>

#include "render/analysis/diff/missing_time.h"

/* A period, where there is one, is a number of cycles that -c chose, and says nothing of time. */
static bool is_timed_by_samples(const struct profile *run)
{
    const struct profile_facts *facts = &run->facts;
    return strcmp(facts->event, "cycles") == 0 && strcmp(facts->unit, "cycles") == 0 && facts->period == 0 &&
           facts->counts[COUNT_SAMPLES] && profile_total_weight(run) && profile_decimals(run) == 0;
}

static void convert(struct profile *run, const struct profile_facts *timed)
{
    long double factor = (long double)run->facts.counts[COUNT_SAMPLES] * timed->period / profile_total_weight(run);
    size_t count = profile_stack_count(run);
    uint64_t *weights = memory_alloc(count, sizeof *weights);
    for (stack_id id = 0; id < count; id++)
        weights[id] = (uint64_t)fminl(roundl(profile_weight(run, id) * factor), (long double)UINT64_MAX);
    profile_clear_weights(run);
    for (stack_id id = 0; id < count; id++)
        if (weights[id])
            profile_add_weight(run, id, weights[id], 0);
    free(weights);
    facts_set_event(&run->facts, span_of(timed->event), span_of(timed->unit));
    run->facts.period = timed->period;
}

void cycles_as_time(const struct named_run *runs, size_t count, const struct diagnostics *diagnostics)
{
    const struct profile_facts *timed = NULL;
    for (size_t i = 0; i < count && !timed; i++)
        if (missing_time_is_cpu(&runs[i].profile->facts) && runs[i].profile->facts.period)
            timed = &runs[i].profile->facts;
    bool has_said = false;
    for (size_t i = 0; timed && i < count; i++) {
        if (!is_timed_by_samples(runs[i].profile))
            continue;
        convert(runs[i].profile, timed);
        if (!has_said)
            diagnostics_warn(diagnostics,
                             "%s is in cycles, and is compared as %.3g ms of CPU time for each sample, which is right "
                             "if both sides were recorded with the same -F",
                             runs[i].name, (double)timed->period / 1e6);
        has_said = true;
    }
}
