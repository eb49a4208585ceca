#include "render/analysis/diff/comparison.h"

#include <math.h>
#include <stdlib.h>

#include "formats/core/limits.h"
#include "formats/model/transform.h"
#include "render/analysis/diff/measurements.h"
#include "render/analysis/diff/same_names.h"

static const struct option_spec specs[] = {
    {.name = "diff-by",
     .type = OPTION_CHOICE,
     .offset = offsetof(struct comparison_options, colour_by),
     .argument = "total|self",
     .help = "colour and rank by a frame's total time (default) or its own",
     .choices = (const char *const[]){"total", "self", NULL}},
    {.name = "normalize",
     .type = OPTION_FLAG,
     .offset = offsetof(struct comparison_options, normalize),
     .help = "compare shares: scale every run to the same total",
     .common = true},
    {.name = "strip-hex",
     .type = OPTION_FLAG,
     .offset = offsetof(struct comparison_options, strip_hex),
     .help = "take all hexadecimal numbers in names as the same"},
    {.name = "noise",
     .type = OPTION_CHOICE,
     .offset = offsetof(struct comparison_options, noise_off),
     .argument = "on|off",
     .help = "off takes every difference as real",
     .choices = (const char *const[]){"on", "off", NULL}},
    {.name = "drift",
     .type = OPTION_NUMBER,
     .offset = offsetof(struct comparison_options, drift_percent),
     .argument = "PCT",
     .help = "how much identical runs vary, as a standard deviation (default: 5)",
     .max = 100},
    {0},
};

const struct option_group comparison_group = {
    .title = "Comparing",
    .specs = specs,
    .size = sizeof(struct comparison_options),
    .defaults = &(const struct comparison_options){.drift_percent = 5},
};

static double total_of(const struct profile *profile)
{
    return profile_amount(profile, profile_total_weight(profile));
}

static size_t first_run(const struct comparison_runs *runs, enum side side)
{
    return side == SIDE_AFTER ? runs->counts[SIDE_BEFORE] : 0;
}

static bool merge_facts(struct comparison *comparison, const struct comparison_runs *runs, struct error *error)
{
    for (enum side side = 0; side < SIDES; side++) {
        struct profile *const *profiles = runs->profiles + first_run(runs, side);
        comparison->sides[side].runs = runs->counts[side];
        comparison->sides[side].facts = profiles[0]->facts;
        for (size_t run = 1; run < runs->counts[side]; run++)
            if (!facts_merge(&comparison->sides[side].facts, &profiles[run]->facts, error))
                return false;
    }
    const struct profile_facts *before = &comparison->sides[SIDE_BEFORE].facts;
    struct profile_facts *facts = &comparison->profile->facts;
    *facts = comparison->sides[SIDE_AFTER].facts;
    if (!facts_compatible(before, facts, error))
        return false;
    if (!facts->event[0] && !facts->unit[0])
        facts_set_event(facts, span_of(before->event), span_of(before->unit));
    if (facts->root == ROOT_PID || facts->root == ROOT_TID)
        facts->root = ROOT_COMM;
    facts->time_order = facts->has_timeline = false;
    return true;
}

/* What each run is multiplied by. An empty run has no shares, and is left alone. */
static double *scale_factors(const struct comparison_runs *runs, bool normalize)
{
    size_t count = runs->counts[SIDE_BEFORE] + runs->counts[SIDE_AFTER];
    double *factors = memory_alloc(count, sizeof *factors), wanted = 0;
    for (size_t run = runs->counts[SIDE_BEFORE]; run < count; run++)
        wanted += total_of(runs->profiles[run]) / (double)runs->counts[SIDE_AFTER];
    for (size_t run = 0; run < count; run++) {
        double total = total_of(runs->profiles[run]);
        factors[run] = normalize && wanted > 0 && total > 0 ? wanted / total : 1;
    }
    return factors;
}

/* Means and scaled weights get two more decimals, unless they are so large that rounding them loses nothing. */
static unsigned choose_decimals(const struct comparison_runs *runs, bool normalize)
{
    size_t count = runs->counts[SIDE_BEFORE] + runs->counts[SIDE_AFTER];
    unsigned decimals = 0;
    double largest = 0;
    for (size_t run = 0; run < count; run++) {
        if (profile_decimals(runs->profiles[run]) > decimals)
            decimals = profile_decimals(runs->profiles[run]);
        largest = fmax(largest, total_of(runs->profiles[run]));
    }
    bool exact = count == 2 && !normalize;
    return exact || largest * pow(10, decimals) > 1e8 || decimals + 2 > LIMIT_WEIGHT_DECIMALS ? decimals : decimals + 2;
}

/* Fills one side's weights, and its runs' columns of the measurements. */
static void add_side(struct comparison *comparison, const struct comparison_runs *runs, enum side side,
                     stack_id *const *targets, const double *factors, unsigned decimals)
{
    struct measurements *measurements = comparison->measurements;
    size_t count = profile_stack_count(comparison->profile), first = first_run(runs, side);
    long double *sums = memory_alloc(count, sizeof *sums); /* holds any 64-bit weight exactly */
    for (size_t run = first; run < first + runs->counts[side]; run++) {
        const struct profile *profile = runs->profiles[run];
        long double scale = factors[run] * powl(10, decimals - profile_decimals(profile));
        for (stack_id id = 0; id < profile_stack_count(profile); id++) {
            uint64_t weight = profile_weight(profile, id);
            if (!weight)
                continue;
            sums[targets[run][id]] += scale * weight;
            measurements_row(measurements, measurements->stacks[MEASURE_SELF], targets[run][id])[run] +=
                factors[run] * profile_amount(profile, weight);
        }
        measurements->noise.sample_amount[side] +=
            factors[run] * runs->sample_amounts[run] / (double)runs->counts[side];
    }
    uint64_t *weights = comparison->sides[side].weights = memory_alloc(count, sizeof *weights);
    for (stack_id id = 0; id < count; id++)
        if (sums[id] > 0)
            weights[id] = (uint64_t)fminl(roundl(sums[id] / runs->counts[side]), (long double)UINT64_MAX);
    free(sums);
}

/* Weighs the profile from the sides, whose weights have `decimals`. */
static void weigh(struct comparison *comparison, unsigned decimals)
{
    struct profile *profile = comparison->profile;
    size_t count = profile_stack_count(profile);
    uint64_t *before = comparison->sides[SIDE_BEFORE].weights, *after = comparison->sides[SIDE_AFTER].weights;
    /* A profile takes its scale from the weights that it is given, and keeps it when they are cleared. */
    if (decimals) {
        profile_add_fraction(profile, ROOT_STACK, 1, decimals, 0);
        profile_clear_weights(profile);
    }
    for (stack_id id = 0; id < count; id++)
        if (before[id] || after[id])
            profile_add_weight(profile, id, before[id] > after[id] ? before[id] : after[id], 0);
    for (enum side side = 0; side < SIDES; side++)
        comparison->sides[side].totals = profile_sum_subtrees_of(profile, comparison->sides[side].weights);
    measurements_complete(comparison->measurements, profile);
}

static void add_runs(struct comparison *comparison, const struct comparison_runs *runs,
                     const struct comparison_options *options)
{
    size_t count = runs->counts[SIDE_BEFORE] + runs->counts[SIDE_AFTER];
    stack_id **targets = memory_alloc(count, sizeof *targets);
    same_names_import(comparison->profile, runs->profiles, count, runs->counts[SIDE_BEFORE], options->strip_hex,
                      targets);
    struct measurements *measurements = comparison->measurements;
    measurements->stacks[MEASURE_SELF] = memory_alloc(profile_stack_count(comparison->profile), count * sizeof(double));
    double *factors = scale_factors(runs, options->normalize);
    unsigned decimals = choose_decimals(runs, options->normalize);
    for (enum side side = 0; side < SIDES; side++)
        add_side(comparison, runs, side, targets, factors, decimals);
    /* A side without samples does not show what one weighs. */
    double *amounts = measurements->noise.sample_amount;
    for (enum side side = 0; side < SIDES; side++)
        if (amounts[side] == 0)
            amounts[side] = amounts[!side] > 0 ? amounts[!side] : 1;
    weigh(comparison, decimals);
    for (size_t run = 0; run < count; run++)
        free(targets[run]);
    free(targets);
    free(factors);
}

struct comparison *comparison_create(const struct comparison_runs *runs, const struct comparison_options *options,
                                     struct error *error)
{
    struct comparison *comparison = memory_alloc(1, sizeof *comparison);
    *comparison = (struct comparison){
        .profile = profile_create(),
        .colour_by = options->colour_by,
        .normalized = options->normalize,
        .ignores_noise = options->noise_off,
        .drift_stated = options->drift_stated,
        .pairing = runs->pairing,
        .measurements = memory_alloc(1, sizeof(struct measurements)),
    };
    *comparison->measurements = (struct measurements){
        .noise = {.runs = {runs->counts[SIDE_BEFORE], runs->counts[SIDE_AFTER]},
                  .of_shares = options->normalize,
                  .ignored = options->noise_off,
                  .paired = runs->pairing && runs->counts[SIDE_BEFORE] >= NOISE_FEWEST_ROUNDS},
        .assumed_drift = options->drift_percent / 100,
        .risk = NOISE_RISK / (double)runs->comparisons,
    };
    if (merge_facts(comparison, runs, error)) {
        add_runs(comparison, runs, options);
        for (enum resource resource = 0; resource < RESOURCES; resource++)
            comparison->resources[resource] =
                resource_judge(resource, comparison->measurements, runs->profiles, runs->pairing);
        if (profile_check(comparison->profile, error))
            return comparison;
    }
    comparison_destroy(comparison);
    return NULL;
}

struct comparison *comparison_regroup(const struct comparison *comparison, struct profile *into,
                                      const stack_id *targets)
{
    const struct measurements *old = comparison->measurements;
    size_t count = profile_stack_count(into);
    struct measurements *measurements = memory_alloc(1, sizeof *measurements);
    *measurements = (struct measurements){.noise = old->noise, .assumed_drift = old->assumed_drift, .risk = old->risk};
    measurements->stacks[MEASURE_SELF] = memory_alloc(count, noise_run_count(&old->noise) * sizeof(double));
    struct comparison *result = memory_alloc(1, sizeof *result);
    *result = *comparison;
    result->profile = into;
    result->measurements = measurements;
    for (enum side side = 0; side < SIDES; side++)
        result->sides[side].weights = memory_alloc(count, sizeof(uint64_t));
    for (stack_id id = 0; id < profile_stack_count(comparison->profile); id++) {
        if (targets[id] == DROPPED_STACK)
            continue;
        measurements_add_row(measurements,
                             measurements_row(measurements, measurements->stacks[MEASURE_SELF], targets[id]),
                             measurements_row(old, old->stacks[MEASURE_SELF], id));
        for (enum side side = 0; side < SIDES; side++)
            result->sides[side].weights[targets[id]] += comparison->sides[side].weights[id];
    }
    weigh(result, profile_decimals(comparison->profile));
    return result;
}

void comparison_destroy(struct comparison *comparison)
{
    if (!comparison)
        return;
    for (enum side side = 0; side < SIDES; side++) {
        free(comparison->sides[side].weights);
        free(comparison->sides[side].totals);
    }
    measurements_destroy(comparison->measurements);
    profile_destroy(comparison->profile);
    free(comparison);
}

struct change comparison_of_stack(const struct comparison *comparison, stack_id stack, enum measure measure)
{
    const struct measurements *measurements = comparison->measurements;
    const double *amounts = measurements_row(measurements, measurements->stacks[measure], stack);
    return noise_judge(&measurements->noise, amounts,
                       measurements_risk(measurements, measurements->stack_family, amounts));
}

struct change comparison_of_function(const struct comparison *comparison, string_id name, enum measure measure)
{
    const struct measurements *measurements = comparison->measurements;
    return measurements_judge(measurements, measurements_row(measurements, measurements->functions[measure], name));
}

double comparison_drift(const struct comparison *comparison)
{
    return comparison->measurements->noise.drift;
}
