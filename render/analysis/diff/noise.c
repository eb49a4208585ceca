/* The noise model. For each thing compared, it puts an interval around after - before. The change is beyond noise if
 * that interval leaves out 0. The interval allows for four things.
 *
 * Sampling. An amount of n samples is uncertain by sqrt(n) samples.
 *
 * Drift. Caches, clock speed and other processes make the same work take more or less time, which no number of samples
 * averages out. Each amount is taken to vary between runs by a fraction d of itself. With one run a side, d is assumed.
 * With more, it is the median of what the functions show, and the assumption still counts as two runs, so that runs
 * which happen to agree do not make it 0. A function that spreads more than d is judged by its own spread, with
 * Student's t. With means b and a over m and n runs, samples that weigh w, and the normal quantile z:
 *
 *     margin = z * sqrt(w * (b/m + a/n) + d^2 * (b^2/m + a^2/n))
 *
 * A shift of the whole run. A function gets no blame or credit for moving with the rest of the profile, so its interval
 * is widened on that side by the median change of the other functions, as far as drift can explain it.
 *
 * The number of comparisons. Among hundreds of functions some always look changed. So one risk of a false alarm is
 * shared out among them (measurements_risk), and each one's part gives its z.
 *
 * Paired runs need no model of drift: both sides of a round met the same machine, so it cancels in their difference.
 * What is left is measured, as the spread of that difference over the n rounds. A slow round has larger amounts and so
 * a larger difference; the spread is taken around the mean difference scaled by the round's total. Rounds may agree by
 * chance, so the margin is at least the error of dividing the samples between this thing and the rest:
 *
 *     margin = max(t(n - 1) * spread / sqrt(n), z * sqrt(w * (b + a) / n * rest)) */
#include "render/analysis/diff/noise.h"

#include <math.h>
#include <stdlib.h>

#include "formats/core/memory.h"

/* How many degrees of freedom the assumed drift counts for beside a measured one. */
#define ASSUMED_DRIFT_FREEDOM 2.0
/* How many the drift of all functions lends to the spread of one. */
#define POOLED_DRIFT_FREEDOM 4.0
/* Beyond so many standard deviations, a change in most functions at once is real. */
#define LARGEST_SHIFT 3.0
/* The normal quantile of 0.9. */
#define POWER_QUANTILE 1.2816
/* Amounts this close, relatively, differ only by rounding. */
#define ROUNDING 1e-12

/* Abramowitz and Stegun, 26.2.23: within 0.0005. */
double noise_normal_bound(double risk)
{
    double t = sqrt(-2 * log(risk / 2));
    return t - (2.515517 + t * (0.802853 + t * 0.010328)) / (1 + t * (1.432788 + t * (0.189269 + t * 0.001308)));
}

static double student_from_normal(double z, double freedom)
{
    return sqrt(freedom * expm1(z * z * (freedom - 1.5) / ((freedom - 1) * (freedom - 1))));
}

/* From five degrees of freedom up it is close, and errs on the wide side. */
double noise_student_bound(double risk, double freedom)
{
    return student_from_normal(noise_normal_bound(risk), freedom);
}

static double square(double value)
{
    return value * value;
}

static const double *side_amounts(const struct noise *noise, const double *amounts, enum side side)
{
    return side == SIDE_AFTER ? amounts + noise->runs[SIDE_BEFORE] : amounts;
}

double noise_mean(const struct noise *noise, const double *amounts, enum side side)
{
    double sum = 0;
    for (size_t run = 0; run < noise->runs[side]; run++)
        sum += side_amounts(noise, amounts, side)[run];
    return sum / (double)noise->runs[side];
}

/* One thing's runs, summed up. The variances are those of after - before. */
struct summary {
    double before, after;
    double sampling; /* from counting samples */
    double drift;    /* for a drift of 1 */
    double observed; /* from the spread of the runs, pooled; 0 with one run a side */
    double unpooled; /* the same where the sides may spread differently; 0 unless both have several runs */
    double rest;     /* the share of the profile that is something else */
};

static double paired_variance(const struct noise *noise, const double *amounts, double difference)
{
    size_t rounds = noise->runs[SIDE_BEFORE];
    double squares = 0, both = noise->total[SIDE_BEFORE] + noise->total[SIDE_AFTER];
    for (size_t round = 0; round < rounds && both > 0; round++) {
        double scale = (noise->run_totals[round] + noise->run_totals[rounds + round]) / both;
        squares += square(amounts[rounds + round] - amounts[round] - scale * difference);
    }
    return squares / (double)(rounds * (rounds - 1));
}

static struct summary summarize(const struct noise *noise, const double *amounts)
{
    double mean[SIDES], squares[SIDES] = {0}, runs[SIDES], grain[SIDES];
    for (enum side side = 0; side < SIDES; side++) {
        runs[side] = (double)noise->runs[side];
        grain[side] = noise->sample_amount[side] / runs[side];
        mean[side] = noise_mean(noise, amounts, side);
        for (size_t run = 0; run < noise->runs[side]; run++)
            squares[side] += square(side_amounts(noise, amounts, side)[run] - mean[side]);
    }
    struct summary summary = {.before = mean[0], .after = mean[1]};
    double both = noise->total[0] + noise->total[1];
    summary.rest = both > 0 ? fmax(0, 1 - (mean[0] + mean[1]) / both) : 0;
    /* Counts are Poisson. Where one side has fewer samples, a count of 0 there must not pass for a precise one, so the
     * second term is the variance if both had the same rate. */
    summary.sampling = fmax(mean[0] * grain[0] + mean[1] * grain[1], mean[0] * grain[1] + mean[1] * grain[0]);
    summary.drift = square(mean[0]) / runs[0] + square(mean[1]) / runs[1];
    if (noise->of_shares) {
        summary.sampling *= summary.rest;
        summary.drift *= summary.rest;
    }
    if (noise->paired) {
        summary.sampling *= noise->of_shares ? 1 : summary.rest;
        summary.observed = paired_variance(noise, amounts, mean[1] - mean[0]);
        return summary;
    }
    if (noise_is_measured(noise))
        summary.observed = (squares[0] + squares[1]) / (runs[0] + runs[1] - 2) * (1 / runs[0] + 1 / runs[1]);
    if (runs[0] > 1 && runs[1] > 1)
        summary.unpooled = squares[0] / (runs[0] - 1) / runs[0] + squares[1] / (runs[1] - 1) / runs[1];
    return summary;
}

static double freedom_of(const struct noise *noise)
{
    return (double)noise_run_count(noise) - 2;
}

/* The variance beyond sampling, as far as this thing's own runs show it. */
static double excess(struct summary summary)
{
    return fmax(0, fmax(summary.observed, summary.unpooled) - summary.sampling);
}

static double margin_of(const struct noise *noise, struct summary summary, double z)
{
    if (noise->paired) {
        /* The part of the spread that sampling explains is known without the rounds, and lends some freedom. */
        double known = summary.observed > summary.sampling ? summary.sampling / summary.observed : 1;
        double freedom =
            (double)noise->runs[SIDE_BEFORE] - 1 + (summary.sampling > 0 ? POOLED_DRIFT_FREEDOM * known : 0);
        return fmax(student_from_normal(z, freedom) * sqrt(summary.observed), z * sqrt(summary.sampling));
    }
    double wander = square(z * noise->drift) * summary.drift;
    if (excess(summary) > 0)
        wander =
            fmax(wander, square(student_from_normal(z, freedom_of(noise) + POOLED_DRIFT_FREEDOM)) * excess(summary));
    return sqrt(square(z) * summary.sampling + wander);
}

struct change noise_judge(const struct noise *noise, const double *amounts, double risk)
{
    struct summary summary = summarize(noise, amounts);
    double margin = margin_of(noise, summary, noise_normal_bound(risk));
    double difference = summary.after - summary.before;
    /* The median shift of the rest of the profile, supposing that this thing grew most, or shrank most. */
    size_t step = (size_t)lround(summary.rest * NOISE_SHIFT_STEPS / 2);
    double exposed = summary.before * summary.rest;
    if (fabs(difference) <= ROUNDING * summary.before) {
        summary.after = summary.before;
        difference = 0;
    }
    struct change change = {
        .before = summary.before,
        .after = summary.after,
        .low = difference - margin - exposed * fmax(0, noise->shifts[step]),
        .high = difference + margin - exposed * fmin(0, noise->shifts[NOISE_SHIFT_STEPS - step]),
    };
    change.beyond_noise = noise->ignored ? difference != 0 : change.low > 0 || change.high < 0;
    return change;
}

struct effort noise_effort(const struct noise *noise, const double *amounts, double risk)
{
    struct summary summary = summarize(noise, amounts);
    double z = noise_normal_bound(risk);
    double tolerable = square((summary.after - summary.before) / (z + POWER_QUANTILE));
    double wander = fmax(noise->paired ? 0 : square(noise->drift) * summary.drift, excess(summary));
    double runs_now = 2 / (1 / (double)noise->runs[SIDE_BEFORE] + 1 / (double)noise->runs[SIDE_AFTER]);
    double samples_now = fmax(noise->total[SIDE_BEFORE] / noise->sample_amount[SIDE_BEFORE],
                              noise->total[SIDE_AFTER] / noise->sample_amount[SIDE_AFTER]);
    /* A spread that is measured from few runs is paid for with a wider bound; Guenther's z^2 / 4 makes up for it. */
    double runs = runs_now * (summary.sampling + wander) / tolerable + (wander > summary.sampling ? z * z / 4 : 0);
    struct effort effort = {.runs = fmax(ceil(runs), floor(runs_now) + 1)};
    if (wander < tolerable && summary.sampling > tolerable - wander)
        effort.samples = ceil(samples_now * summary.sampling / (tolerable - wander));
    return effort;
}

struct weighted_value {
    double value, weight;
};

struct weighted_values {
    struct weighted_value *items;
    size_t count, capacity;
};

static int compare_values(const void *a, const void *b)
{
    const struct weighted_value *first = a, *second = b;
    return first->value != second->value ? COMPARE(first->value, second->value)
                                         : COMPARE(first->weight, second->weight);
}

/* Fills `steps` + 1 evenly spaced quantiles, and empties the list. Leaves them alone if there is none. */
static void take_quantiles(struct weighted_values *values, double *quantiles, size_t steps)
{
    memory_sort(values->items, values->count, sizeof values->items[0], compare_values);
    double all = 0, below = 0;
    for (size_t i = 0; i < values->count; i++)
        all += values->items[i].weight;
    for (size_t i = 0, step = 0; i < values->count; i++) {
        below += values->items[i].weight;
        for (; step <= steps && (below >= all * (double)step / (double)steps || i + 1 == values->count); step++)
            quantiles[step] = values->items[i].value;
    }
    free(values->items);
    *values = (struct weighted_values){0};
}

/* Both estimates are medians, so that neither a function that really changed nor an erratic one speaks for the rest.
 * The drift's is weighted by precision, and the shift's by amount. */
void noise_calibrate(struct noise *noise, const double *amounts, size_t function_count)
{
    if (noise->paired) {
        double variance = summarize(noise, noise->run_totals).observed * (double)noise->runs[SIDE_BEFORE];
        noise->drift = variance > 0 ? 2 * sqrt(variance) / (noise->total[SIDE_BEFORE] + noise->total[SIDE_AFTER]) : 0;
        return;
    }
    const double typical_drift = 0.05;
    double freedom = freedom_of(noise);
    /* The median of a chi-squared variable over its mean, by Wilson and Hilferty. */
    double median_ratio = freedom > 0 ? pow(1 - 2 / (9 * freedom), 3) : 1;
    struct weighted_values drifts = {0}, shifts = {0};
    for (size_t i = 0; i < function_count; i++) {
        struct summary summary = summarize(noise, amounts + i * noise_run_count(noise));
        if (summary.drift <= 0)
            continue;
        double precision = 1 / (summary.sampling / summary.drift + square(typical_drift));
        double drift_squared = (summary.observed / median_ratio - summary.sampling) / summary.drift;
        double shift = 2 * (summary.after - summary.before) / (summary.after + summary.before);
        ARRAY_PUSH(&drifts, (struct weighted_value){drift_squared, square(precision)});
        ARRAY_PUSH(&shifts, (struct weighted_value){shift, summary.before + summary.after});
    }
    double least_median_most[3] = {0};
    take_quantiles(&drifts, least_median_most, 2);
    double measured = fmax(0, least_median_most[1]);
    noise->drift =
        sqrt((ASSUMED_DRIFT_FREEDOM * square(noise->drift) + freedom * measured) / (ASSUMED_DRIFT_FREEDOM + freedom));
    double largest =
        LARGEST_SHIFT * noise->drift * sqrt(1 / (double)noise->runs[SIDE_BEFORE] + 1 / (double)noise->runs[SIDE_AFTER]);
    take_quantiles(&shifts, noise->shifts, NOISE_SHIFT_STEPS);
    for (size_t step = 0; step <= NOISE_SHIFT_STEPS; step++)
        noise->shifts[step] = noise->of_shares ? 0 : fmax(-largest, fmin(largest, noise->shifts[step]));
}
