#include "render/analysis/diff/resources.h"

#include <math.h>
#include <stdlib.h>

#include "formats/model/amount.h"

/* Short times jitter by more than their drift. They are as uncertain as if they had been counted in these steps. */
#define TIME_STEP 1e5

const struct resource_kind resource_kinds[RESOURCES] = {
    [RESOURCE_CPU] = {"CPU time", "cpu_ns", UNIT_NANOSECONDS, COUNT_CPU},
    [RESOURCE_ELAPSED] = {"elapsed time", "elapsed_ns", UNIT_NANOSECONDS, COUNT_ELAPSED},
    [RESOURCE_PEAK_MEMORY] = {"peak memory", "peak_rss_bytes", UNIT_BYTES, COUNT_PEAK_MEMORY},
    [RESOURCE_INSTRUCTIONS] = {"instructions", "instructions", UNIT_COUNT, COUNT_INSTRUCTIONS},
};

struct resource_change resource_judge(enum resource resource, const struct measurements *measurements,
                                      struct profile *const *runs, enum pairing pairing)
{
    const struct noise *sampled = &measurements->noise;
    double *amounts = memory_alloc(noise_run_count(sampled), sizeof *amounts);
    /* Two programs that share a CPU each wait for the other. */
    struct resource_change result = {.known = resource != RESOURCE_ELAPSED || pairing != PAIRING_TOGETHER};
    for (size_t run = 0; run < noise_run_count(sampled); run++) {
        amounts[run] = (double)runs[run]->facts.counts[resource_kinds[resource].count];
        result.known &= amounts[run] > 0;
    }
    struct noise noise = {
        .drift = sampled->drift, .ignored = sampled->ignored, .paired = sampled->paired, .run_totals = amounts};
    for (enum side side = 0; side < SIDES; side++) {
        noise.runs[side] = sampled->runs[side];
        noise.sample_amount[side] = resource <= RESOURCE_ELAPSED ? TIME_STEP : 1;
    }
    for (enum side side = 0; side < SIDES; side++)
        noise.total[side] = noise_mean(&noise, amounts, side);
    if (result.known) {
        result.change = noise_judge(&noise, amounts, measurements_total_risk(measurements));
        result.change.low = fmax(result.change.low, -result.change.before);
        result.effort.runs = noise_effort(&noise, amounts, measurements_total_risk(measurements)).runs;
    }
    free(amounts);
    return result;
}

void resource_add(struct buffer *out, enum resource resource, const char *verb, struct change change)
{
    const struct resource_kind *kind = &resource_kinds[resource];
    buffer_format(out, "%s %sfrom ", kind->name, verb);
    amount_add(out, change.before, kind->unit, kind->name);
    buffer_add(out, SPAN(" to "));
    amount_add(out, change.after, kind->unit, kind->name);
    buffer_format(out, ", %+.1f%% (interval %+.1f%% to %+.1f%%)", change_percent(change),
                  100 * change.low / change.before, 100 * change.high / change.before);
}
