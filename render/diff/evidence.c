#include "render/diff/evidence.h"

#include <math.h>
#include <stdlib.h>

#include "render/outermost.h"

/* The part of the risk that is kept for the profile's total. */
#define TOTAL_PART 0.2

void evidence_add_row(const struct evidence *evidence, double *into, const double *amounts)
{
    for (size_t run = 0; run < noise_run_count(&evidence->noise); run++)
        into[run] += amounts[run];
}

static double size_of(const struct evidence *evidence, const double *amounts)
{
    return noise_mean(&evidence->noise, amounts, SIDE_BEFORE) + noise_mean(&evidence->noise, amounts, SIDE_AFTER);
}

static bool is_everything(const struct evidence *evidence, double size)
{
    return size >= (evidence->noise.total[SIDE_BEFORE] + evidence->noise.total[SIDE_AFTER]) * (1 - 1e-9);
}

static void family_add(struct family *family, const struct evidence *evidence, double size)
{
    if (size > 0 && !is_everything(evidence, size)) {
        family->amount += size;
        family->count++;
    }
}

/* A total with one part, its own amount or one callee's, is the same comparison as that part, and is not counted. */
static void sum_stacks(struct evidence *evidence, const struct profile *profile)
{
    size_t count = profile_stack_count(profile), runs = noise_run_count(&evidence->noise);
    double *own = evidence->stacks[MEASURE_SELF], *totals = memory_alloc(count, runs * sizeof *totals);
    memcpy(totals, own, count * runs * sizeof *totals);
    for (stack_id id = (stack_id)count - 1; id > 0; id--)
        evidence_add_row(evidence, evidence_row(evidence, totals, profile_stack(profile, id).parent),
                         evidence_row(evidence, totals, id));
    evidence->stacks[MEASURE_TOTAL] = totals;
    for (enum side side = 0; side < SIDES; side++)
        evidence->noise.total[side] = noise_mean(&evidence->noise, totals, side);

    uint32_t *parts = memory_alloc(count, sizeof *parts);
    for (stack_id id = (stack_id)count - 1; id > 0; id--) {
        double self = size_of(evidence, evidence_row(evidence, own, id));
        double total = size_of(evidence, evidence_row(evidence, totals, id));
        family_add(&evidence->stack_family, evidence, self);
        if (parts[id] + (self > 0) > 1)
            family_add(&evidence->stack_family, evidence, total);
        parts[profile_stack(profile, id).parent] += total > 0;
    }
    free(parts);
}

static void sum_functions(struct evidence *evidence, const struct profile *profile)
{
    size_t runs = noise_run_count(&evidence->noise);
    evidence->function_rows = interner_count(&profile->strings);
    double *own = evidence->functions[MEASURE_SELF] = memory_alloc(evidence->function_rows, runs * sizeof *own);
    double *totals = evidence->functions[MEASURE_TOTAL] = memory_alloc(evidence->function_rows, runs * sizeof *own);
    bool *outermost = outermost_calls(profile);
    for (stack_id id = 1; id < profile_stack_count(profile); id++) {
        string_id name = profile_stack_name(profile, id);
        evidence_add_row(evidence, evidence_row(evidence, own, name),
                         evidence_row(evidence, evidence->stacks[MEASURE_SELF], id));
        if (outermost[id])
            evidence_add_row(evidence, evidence_row(evidence, totals, name),
                             evidence_row(evidence, evidence->stacks[MEASURE_TOTAL], id));
    }
    free(outermost);
    for (size_t name = 0; name < evidence->function_rows; name++) {
        double self = size_of(evidence, evidence_row(evidence, own, name));
        double total = size_of(evidence, evidence_row(evidence, totals, name));
        family_add(&evidence->function_family, evidence, self);
        if (total > self * (1 + 1e-9))
            family_add(&evidence->function_family, evidence, total);
    }
}

void evidence_complete(struct evidence *evidence, const struct profile *profile)
{
    evidence->function_family.risk = evidence->risk;
    evidence->stack_family.risk = NOISE_FRAME_RISK;
    sum_stacks(evidence, profile);
    sum_functions(evidence, profile);
    evidence->noise.drift = evidence->assumed_drift;
    noise_calibrate(&evidence->noise, evidence->functions[MEASURE_SELF], evidence->function_rows);
}

void evidence_destroy(struct evidence *evidence)
{
    if (!evidence)
        return;
    for (size_t measure = 0; measure < COUNT_OF(evidence->stacks); measure++) {
        free(evidence->stacks[measure]);
        free(evidence->functions[measure]);
    }
    free(evidence);
}

/* Bonferroni's correction with weights. Half is shared evenly and half by size, since a change that matters is hardest
 * to see in a large function. The size is that of both sides together, which says nothing of their difference. */
double evidence_risk(const struct evidence *evidence, struct family family, const double *amounts)
{
    double size = size_of(evidence, amounts);
    if (!family.count || is_everything(evidence, size))
        return evidence->risk * TOTAL_PART;
    return family.risk * (1 - TOTAL_PART) * (fmin(1, size / family.amount) + 1 / (double)family.count) / 2;
}

struct change evidence_judge(const struct evidence *evidence, const double *amounts)
{
    return noise_judge(&evidence->noise, amounts, evidence_risk(evidence, evidence->function_family, amounts));
}
