#include "render/analysis/diff/measurements.h"

#include <math.h>
#include <stdlib.h>

#include "render/analysis/outermost.h"

void measurements_add_row(const struct measurements *measurements, double *into, const double *amounts)
{
    for (size_t run = 0; run < noise_run_count(&measurements->noise); run++)
        into[run] += amounts[run];
}

static double size_of(const struct measurements *measurements, const double *amounts)
{
    return noise_mean(&measurements->noise, amounts, SIDE_BEFORE) +
           noise_mean(&measurements->noise, amounts, SIDE_AFTER);
}

static bool is_everything(const struct measurements *measurements, double size)
{
    return size >= (measurements->noise.total[SIDE_BEFORE] + measurements->noise.total[SIDE_AFTER]) * (1 - 1e-9);
}

static void family_add(struct family *family, const struct measurements *measurements, double size)
{
    if (size > 0 && !is_everything(measurements, size)) {
        family->amount += size;
        family->count++;
    }
}

/* A total with one part, its own amount or one callee's, is the same comparison as that part, and is not counted. */
static void sum_stacks(struct measurements *measurements, const struct profile *profile)
{
    size_t count = profile_stack_count(profile), runs = noise_run_count(&measurements->noise);
    double *own = measurements->stacks[MEASURE_SELF], *totals = memory_alloc(count, runs * sizeof *totals);
    memcpy(totals, own, count * runs * sizeof *totals);
    for (stack_id id = (stack_id)count - 1; id > 0; id--)
        measurements_add_row(measurements, measurements_row(measurements, totals, profile_stack(profile, id).parent),
                             measurements_row(measurements, totals, id));
    measurements->stacks[MEASURE_TOTAL] = totals;
    measurements->noise.run_totals = totals;
    for (enum side side = 0; side < SIDES; side++)
        measurements->noise.total[side] = noise_mean(&measurements->noise, totals, side);

    uint32_t *parts = memory_alloc(count, sizeof *parts);
    for (stack_id id = (stack_id)count - 1; id > 0; id--) {
        double self = size_of(measurements, measurements_row(measurements, own, id));
        double total = size_of(measurements, measurements_row(measurements, totals, id));
        family_add(&measurements->stack_family, measurements, self);
        if (parts[id] + (self > 0) > 1)
            family_add(&measurements->stack_family, measurements, total);
        parts[profile_stack(profile, id).parent] += total > 0;
    }
    free(parts);
}

static void sum_functions(struct measurements *measurements, const struct profile *profile)
{
    size_t runs = noise_run_count(&measurements->noise);
    measurements->function_rows = interner_count(&profile->strings);
    double *own = measurements->functions[MEASURE_SELF] = memory_alloc(measurements->function_rows, runs * sizeof *own);
    double *totals = measurements->functions[MEASURE_TOTAL] =
        memory_alloc(measurements->function_rows, runs * sizeof *own);
    bool *outermost = outermost_calls(profile);
    for (stack_id id = 1; id < profile_stack_count(profile); id++) {
        string_id name = profile_stack_name(profile, id);
        measurements_add_row(measurements, measurements_row(measurements, own, name),
                             measurements_row(measurements, measurements->stacks[MEASURE_SELF], id));
        if (outermost[id])
            measurements_add_row(measurements, measurements_row(measurements, totals, name),
                                 measurements_row(measurements, measurements->stacks[MEASURE_TOTAL], id));
    }
    free(outermost);
    for (size_t name = 0; name < measurements->function_rows; name++) {
        double self = size_of(measurements, measurements_row(measurements, own, name));
        double total = size_of(measurements, measurements_row(measurements, totals, name));
        family_add(&measurements->function_family, measurements, self);
        if (total > self * (1 + 1e-9))
            family_add(&measurements->function_family, measurements, total);
    }
}

void measurements_complete(struct measurements *measurements, const struct profile *profile)
{
    measurements->function_family.risk = measurements->risk;
    measurements->stack_family.risk = NOISE_FRAME_RISK;
    sum_stacks(measurements, profile);
    sum_functions(measurements, profile);
    measurements->noise.drift = measurements->assumed_drift;
    noise_calibrate(&measurements->noise, measurements->functions[MEASURE_SELF], measurements->function_rows);
}

void measurements_destroy(struct measurements *measurements)
{
    if (!measurements)
        return;
    for (size_t measure = 0; measure < COUNT_OF(measurements->stacks); measure++) {
        free(measurements->stacks[measure]);
        free(measurements->functions[measure]);
    }
    free(measurements);
}

double measurements_total_risk(const struct measurements *measurements)
{
    return measurements->risk * MEASUREMENTS_TOTAL_PART;
}

/* Bonferroni's correction with weights. Half is shared evenly and half by size, since a change that matters is hardest
 * to see in a large function. The size is that of both sides together, which says nothing of their difference. */
double measurements_risk(const struct measurements *measurements, struct family family, const double *amounts)
{
    double size = size_of(measurements, amounts);
    if (!family.count || is_everything(measurements, size))
        return measurements_total_risk(measurements);
    return family.risk * (1 - MEASUREMENTS_TOTAL_PART) * (fmin(1, size / family.amount) + 1 / (double)family.count) / 2;
}

struct change measurements_judge(const struct measurements *measurements, const double *amounts)
{
    return noise_judge(&measurements->noise, amounts,
                       measurements_risk(measurements, measurements->function_family, amounts));
}
