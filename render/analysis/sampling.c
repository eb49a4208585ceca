#include "render/analysis/sampling.h"

#include <math.h>

#include "formats/model/amount.h"

enum {
    /* With fewer, a common divisor may be chance or round numbers. */
    ENOUGH_STACKS = 8,
    FEWEST_PLAUSIBLE_SAMPLES = 100,
    /* Nearly three hours of CPU at the usual rate. Weights that are uneven periods give far more. */
    MOST_PLAUSIBLE_SAMPLES = 10000000,
    /* Among many stacks, the lightest is seen only a few times. */
    MOST_SAMPLES_IN_LIGHTEST = 1000,
};

struct weights {
    uint64_t divisor, lightest;
    size_t stacks;
};

static void add_weights(struct weights *weights, const struct profile *profile)
{
    for (stack_id id = 0; id < profile_stack_count(profile); id++) {
        uint64_t weight = profile_weight(profile, id);
        if (!weight)
            continue;
        weights->divisor = amount_common_divisor(weight, weights->divisor);
        if (!weights->stacks++ || weight < weights->lightest)
            weights->lightest = weight;
    }
}

static struct sampling infer(const struct profile *profile, struct weights weights)
{
    if (!weights.divisor)
        return (struct sampling){0};
    double samples = (double)profile_total_weight(profile) / (double)weights.divisor;
    bool too_many = samples > MOST_PLAUSIBLE_SAMPLES ||
                    (weights.stacks >= ENOUGH_STACKS && weights.lightest / weights.divisor > MOST_SAMPLES_IN_LIGHTEST);
    bool too_few = weights.divisor > 1 && weights.stacks < 2 * ENOUGH_STACKS && samples < FEWEST_PLAUSIBLE_SAMPLES;
    return (struct sampling){samples, profile_amount(profile, weights.divisor), true, too_many || too_few};
}

struct sampling sampling_of(const struct profile *profile)
{
    const struct profile_facts *facts = &profile->facts;
    double total = profile_amount(profile, profile_total_weight(profile));
    if (total == 0)
        return (struct sampling){0};
    if (facts->counts[COUNT_SAMPLES])
        return (struct sampling){.samples = (double)facts->counts[COUNT_SAMPLES],
                                 .amount = total / (double)facts->counts[COUNT_SAMPLES]};
    double period = facts->period ? (double)facts->period : strcmp(facts->unit, UNIT_SAMPLES) == 0;
    if (period > 0)
        return (struct sampling){.samples = total / period, .amount = period};
    struct weights weights = {0};
    add_weights(&weights, profile);
    return infer(profile, weights);
}

void sampling_of_runs(struct profile *const *runs, size_t count, struct sampling *results)
{
    struct weights all = {0};
    bool same_scale = true;
    for (size_t i = 0; i < count; i++) {
        results[i] = sampling_of(runs[i]);
        if (results[i].inferred)
            add_weights(&all, runs[i]);
        same_scale &= profile_decimals(runs[i]) == profile_decimals(runs[0]);
    }
    for (size_t i = 0; i < count && same_scale; i++) {
        struct weights own = {0};
        if (results[i].inferred)
            add_weights(&own, runs[i]);
        if (own.stacks && own.stacks < ENOUGH_STACKS)
            results[i] = infer(runs[i], all);
    }
}

void sampling_warn_if_implausible(struct sampling sampling, const char *name, const struct diagnostics *diagnostics)
{
    if (!sampling.implausible)
        return;
    CLEANUP(buffer_deinit) struct buffer samples = {0};
    amount_add_grouped(&samples, round(sampling.samples));
    diagnostics_warn(diagnostics,
                     "%s has no sample count, and its weights suggest an implausible %s samples, so the sampling error "
                     "is probably too %s; make it with `fold --header`",
                     name ? name : "the input", buffer_text(&samples),
                     sampling.samples < FEWEST_PLAUSIBLE_SAMPLES ? "large" : "small");
}

/* Wilson's interval, which stays honest at shares near 0 and 1. */
double sampling_error(struct sampling sampling, double share)
{
    const double z = 1.959964;
    return z * sqrt(sampling.samples * fmax(0, share * (1 - share)) + z * z / 4) / (sampling.samples + z * z);
}
