/* Each job may run on another machine, so totals of different jobs are poorly comparable. A job that measured its own
 * baseline gives a ratio that is free of that, and such points are chained: the level is the product of the ratios, and
 * their errors add up. Any other point is placed by its total. Its error does not add up, but includes the scatter
 * between jobs, which is measured from the history.
 *
 * All sums are of logarithms. A jump is a chained step beyond its margin, or a place where a stretch of totals splits
 * into two whose means differ (binary segmentation). */
#include "render/analysis/history/trend.h"

#include <math.h>
#include <stdlib.h>

#include "render/analysis/diff/measurements.h"

/* A smaller change is not marked, however sure it is. */
#define SMALLEST_JUMP 0.01
/* The standard deviation of a normal variable, over its median absolute deviation. */
#define DEVIATION_PER_MEDIAN 1.4826

/* The jobs of one commit, summed. */
struct jobs {
    double count, amounts, chained, steps, squared_margins;
    struct profile_summary last;
};

/* A baseline that an earlier job knew is a stored profile, and tells nothing of this job's machine. */
static bool has_own_baseline(const struct profile_summary *summary, const struct profile_summary *earlier, size_t count)
{
    for (size_t i = 0; i < count && !summary->paired; i++)
        if (fabs(earlier[i].amount / summary->before - 1) < 1e-9 ||
            fabs(earlier[i].before / summary->before - 1) < 1e-9)
            return false;
    return true;
}

/* By place in the line. */
static struct jobs *gather(const struct history *history, const char *name, const struct profile_summary *now)
{
    struct jobs *all = memory_alloc(history->line.count, sizeof *all);
    ARRAY(struct profile_summary) seen = {0};
    for (size_t i = 0; i < history->jobs.count; i++) {
        const struct history_job *job = &history->jobs.items[i];
        struct profile_summary summary = *now;
        if (job->place == SIZE_MAX ||
            (i + 1 < history->jobs.count && !profile_summary_unpack(json_object_get(job->profiles, name), &summary)) ||
            strcmp(summary.event, now->event) != 0 || strcmp(summary.unit, now->unit) != 0 || summary.amount <= 0)
            continue;
        struct jobs *jobs = &all[job->place];
        jobs->count++;
        jobs->amounts += log(summary.amount);
        jobs->last = summary;
        if (summary.before > 0 && has_own_baseline(&summary, seen.items, seen.count)) {
            jobs->chained++;
            jobs->steps += log(summary.amount / summary.before);
            jobs->squared_margins += pow(summary.margin / summary.amount, 2);
        }
        ARRAY_PUSH(&seen, summary);
    }
    free(seen.items);
    return all;
}

/* Leaves logarithms in the levels. */
static void place_points(struct trend *trend, const struct history *history, const struct jobs *all)
{
    double level = 0, amount = 0;
    for (size_t place = 0; place < history->line.count; place++) {
        const struct jobs *jobs = &all[place];
        if (jobs->count == 0)
            continue;
        bool chained = trend->points.count && jobs->chained > 0;
        level += chained ? jobs->steps / jobs->chained : jobs->amounts / jobs->count - amount;
        amount = jobs->amounts / jobs->count;
        if (place <= history->pinned)
            trend->pinned = trend->points.count;
        ARRAY_PUSH(&trend->points,
                   (struct trend_point){history->line.items[place], place, jobs->last, level, chained,
                                        .step_margin = chained ? sqrt(jobs->squared_margins) / jobs->chained : 0});
    }
}

static int compare_numbers(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

static double median(double *values, size_t count)
{
    memory_sort(values, count, sizeof *values, compare_numbers);
    return count ? (values[(count - 1) / 2] + values[count / 2]) / 2 : 0;
}

/* The scatter is that of the steps around their median, so neither a slope nor a few jumps count as noise. As between
 * runs, the assumed drift counts for two more steps. */
static void set_own_margins(struct trend *trend, double assumed_drift, double risk)
{
    struct trend_point *points = trend->points.items;
    double *steps = memory_alloc(trend->points.count, sizeof *steps);
    size_t count = 0;
    for (size_t i = 1; i < trend->points.count; i++)
        if (!points[i].chained)
            steps[count++] = points[i].level - points[i - 1].level;
    double middle = median(steps, count);
    for (size_t i = 0; i < count; i++)
        steps[i] = fabs(steps[i] - middle);
    double measured = pow(DEVIATION_PER_MEDIAN * median(steps, count), 2) / 2, freedom = fmax(0, (double)count - 1);
    double variance = (2 * pow(assumed_drift, 2) + freedom * measured) / (2 + freedom);
    /* A median knows about a third as much as a mean. */
    double bound = noise_student_bound(risk, 8 + freedom / 3);
    for (size_t i = 0; i < trend->points.count; i++)
        points[i].own_margin = bound * sqrt(fmax(variance, 1 / fmax(1, points[i].summary.samples)));
    free(steps);
}

/* Marks the clearest split of the stretch, if it is beyond noise. Returns its place, or 0. */
static size_t split(struct trend_point *points, size_t count)
{
    double all = 0, margin = 0, left = 0, clearest = 1, jump = 0;
    for (size_t i = 0; i < count; i++) {
        all += points[i].level;
        margin += points[i].own_margin / (double)count;
    }
    size_t best = 0;
    for (size_t i = 1; i < count; i++) {
        left += points[i - 1].level;
        double difference = (all - left) / (double)(count - i) - left / (double)i;
        double clearness = fabs(difference) / (fmax(margin, 1e-9) * sqrt(1 / (double)i + 1 / (double)(count - i)));
        if (i == 1 || i + 1 == count) /* one job may have met a slow machine */
            clearness /= 2;
        if (clearness > clearest && fabs(difference) > SMALLEST_JUMP) {
            clearest = clearness;
            jump = difference;
            best = i;
        }
    }
    if (best)
        points[best].jump = expm1(jump);
    return best;
}

static size_t stretch_end(const struct trend *trend, size_t start)
{
    size_t end = start + 1;
    while (end < trend->points.count && !trend->points.items[end].chained && trend->points.items[end].jump == 0)
        end++;
    return end;
}

static double mean_level(const struct trend_point *points, size_t start, size_t end)
{
    double sum = 0;
    for (size_t i = start; i < end; i++)
        sum += points[i].level;
    return sum / (double)(end - start);
}

static void mark_jumps(struct trend *trend)
{
    struct trend_point *points = trend->points.items;
    for (size_t start = 0, end, previous = 0; start < trend->points.count; previous = start, start = end) {
        while (split(points + start, (end = stretch_end(trend, start)) - start))
            continue;
        double step = start ? points[start].level - points[start - 1].level : 0;
        if (points[start].chained && fabs(step) > fmax(points[start].step_margin, SMALLEST_JUMP))
            points[start].jump = expm1(step);
        else if (points[start].jump != 0) /* its neighbours may have been split since */
            points[start].jump = expm1(mean_level(points, start, end) - mean_level(points, previous, start));
    }
}

void trend_init(struct trend *trend, const struct history *history, const char *name, json_t *summary,
                const struct comparison_options *options, size_t comparisons)
{
    struct profile_summary now;
    if (!profile_summary_unpack(summary, &now) || now.amount <= 0)
        return;
    struct jobs *all = gather(history, name, &now);
    place_points(trend, history, all);
    free(all);
    if (!options->noise_off)
        set_own_margins(trend, options->drift_percent / 100,
                        NOISE_RISK * MEASUREMENTS_TOTAL_PART / (double)comparisons);
    mark_jumps(trend);
    for (size_t i = 0; i < trend->points.count; i++)
        trend->points.items[i].level =
            now.amount * exp(trend->points.items[i].level - trend->points.items[trend->points.count - 1].level);
}

void trend_deinit(struct trend *trend)
{
    free(trend->points.items);
}

double trend_function(const struct trend_point *point, const char *name)
{
    json_t *amount = json_object_get(point->summary.functions, name);
    if (!amount && json_object_size(point->summary.functions) >= PROFILE_SUMMARY_FUNCTIONS)
        return -1;
    return json_number_value(amount) / point->summary.amount * point->level;
}

static const char *most_grown(const struct trend_point *first, const struct trend_point *last)
{
    const char *name, *best = NULL;
    json_t *amount;
    double most = 0;
    json_object_foreach(last->summary.functions, name, amount)
    {
        double growth = trend_function(last, name) - fmax(0, trend_function(first, name));
        if (growth > most) {
            most = growth;
            best = name;
        }
    }
    return best;
}

void trend_sum(const struct trend *trend, struct history_sum *sum)
{
    if (trend->pinned + 1 >= trend->points.count)
        return;
    const struct trend_point *first = &trend->points.items[trend->pinned];
    const struct trend_point *last = &trend->points.items[trend->points.count - 1];
    double squares = 0;
    for (const struct trend_point *point = first + 1; point <= last; point++) {
        squares += pow(point->step_margin, 2);
        /* Within a stretch of totals, the errors of all but its two ends cancel. */
        if (!point->chained && (point - 1 == first || point[-1].chained))
            squares += pow(point[-1].own_margin, 2);
        if (!point->chained && (point == last || point[1].chained))
            squares += pow(point->own_margin, 2);
    }
    double low = last->level * exp(-sqrt(squares)) - first->level,
           high = last->level * exp(sqrt(squares)) - first->level;
    const char *function = last->level > first->level ? most_grown(first, last) : NULL;
    *sum = (struct history_sum){
        .commit = memory_copy(first->commit, (size_t)history_short_size(first->commit)),
        .commits = last->place - first->place,
        .change = {first->level, last->level, low, high, low > 0 || high < 0},
        .most_in = function ? memory_format("%s", function) : NULL,
    };
}
