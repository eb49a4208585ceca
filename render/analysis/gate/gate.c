#include "render/analysis/gate/gate.h"

#include <math.h>
#include <stdlib.h>

#include "formats/core/text.h"
#include "render/analysis/diff/measurements.h"
#include "render/analysis/diff/missing_time.h"
#include "render/analysis/gate/attribution.h"
#include "render/analysis/gate/single_run.h"
#include "render/analysis/pattern.h"

/* "Unchanged" says that nothing was seen to grow by more than a percentage of the total: the gate's, but at least the
 * first of these, and the second where there is no gate. */
#define FINEST_RESOLUTION 1.0
#define DEFAULT_RESOLUTION 5.0
/* A profile with this share of the CPU time is of the whole run, not of a region or of what a filter kept. */
#define WHOLE_RUN_SHARE 0.9
/* So many runs a side measure the drift well. */
#define ENOUGH_RUNS 5
/* Among hundreds of functions, chance alone takes the luckiest about this far towards the edge of its interval. */
#define REACH_OF_CHANCE 0.85

/* A number from 0 up, with or without a percent sign. */
static bool parse_percent(void *field, const char *text, struct error *error)
{
    char *end;
    double value = *(double *)field = strtod(text, &end);
    if (end == text || end[*end == '%'] || !isfinite(value) || value < 0)
        return error_usage(error, "'%s' is not a percentage, such as 5 or 2.5", text);
    return true;
}

static const struct option_spec specs[] = {
    {.name = "fail-over",
     .type = OPTION_CUSTOM,
     .offset = offsetof(struct gate_options, fail_over),
     .argument = "PCT",
     .help = "exit 3 if anything grew beyond noise by over PCT% of the total",
     .common = true,
     .parse = parse_percent},
    {.name = "fail-over-elapsed",
     .type = OPTION_CUSTOM,
     .offset = offsetof(struct gate_options, fail_over_elapsed),
     .argument = "PCT",
     .help = "exit 3 if the elapsed time grew beyond noise by over PCT%",
     .parse = parse_percent},
    {.name = "require-verdict",
     .type = OPTION_FLAG,
     .offset = offsetof(struct gate_options, require_verdict),
     .help = "exit 3 also if the verdict is inconclusive"},
    {.name = "budget",
     .type = OPTION_TEXTS,
     .offset = offsetof(struct gate_options, budgets),
     .argument = "REGEX=PCT",
     .help = "exit 3 if stacks with a matching function take over PCT%",
     .common = true},
    {0},
};

const struct option_group gate_group = {
    .title = "Gate",
    .specs = specs,
    .size = sizeof(struct gate_options),
    .defaults = &(const struct gate_options){.fail_over = -1, .fail_over_elapsed = -1},
};

struct budget {
    char *text;
    struct pattern *pattern;
    double limit;
};

struct gate {
    double fail_over, fail_over_elapsed;
    bool require_verdict;
    ARRAY(struct budget) budgets;
};

static bool add_budget(struct gate *gate, const char *text, struct error *error)
{
    const char *sign = strrchr(text, '=');
    if (!sign || sign == text)
        return error_usage(error, "'%s' is not REGEX=PCT, such as 'malloc|free=10'", text);
    ARRAY_PUSH(&gate->budgets, (struct budget){.text = memory_copy(text, (size_t)(sign - text))});
    struct budget *budget = &gate->budgets.items[gate->budgets.count - 1];
    return parse_percent(&budget->limit, sign + 1, error) && (budget->pattern = pattern_create(budget->text, error));
}

struct gate *gate_create(const struct gate_options *options, struct error *error)
{
    if (options->require_verdict && options->fail_over < 0 && options->fail_over_elapsed < 0) {
        error_fill(error, EXIT_USAGE, 0, "--require-verdict goes with --fail-over or --fail-over-elapsed");
        return NULL;
    }
    struct gate *gate = memory_alloc(1, sizeof *gate);
    gate->fail_over = options->fail_over;
    gate->fail_over_elapsed = options->fail_over_elapsed;
    gate->require_verdict = options->require_verdict;
    for (size_t i = 0; i < options->budgets.count; i++) {
        if (!add_budget(gate, options->budgets.items[i], error)) {
            error_prepend(error, "--budget");
            gate_destroy(gate);
            return NULL;
        }
    }
    return gate;
}

void gate_destroy(struct gate *gate)
{
    if (!gate)
        return;
    for (size_t i = 0; i < gate->budgets.count; i++) {
        pattern_destroy(gate->budgets.items[i].pattern);
        free(gate->budgets.items[i].text);
    }
    free(gate->budgets.items);
    free(gate);
}

bool gate_needs_baseline(const struct gate *gate)
{
    return gate->fail_over >= 0 || gate->fail_over_elapsed >= 0;
}

bool gate_can_judge(const struct gate *gate, const struct comparison *comparison, struct error *error)
{
    if (gate->fail_over_elapsed < 0 || comparison->resources[RESOURCE_ELAPSED].known)
        return true;
    if (comparison->pairing == PAIRING_TOGETHER)
        return error_set(
            error, "--fail-over-elapsed cannot judge runs that shared a CPU; record them with `collect --in-turn`");
    return error_set(
        error,
        "--fail-over-elapsed needs the elapsed time of every run, which the header of a profile from collect has");
}

bool gate_check(const struct gate *gate, struct error *error)
{
    for (size_t i = 0; i < gate->budgets.count; i++)
        if (!pattern_check(gate->budgets.items[i].pattern, "budget", error))
            return false;
    return true;
}

void gate_warn_of_unused(const struct gate *gate, const struct diagnostics *diagnostics)
{
    struct diagnostics always = diagnostics_unsilenced(diagnostics);
    for (size_t i = 0; i < gate->budgets.count; i++)
        pattern_warn_if_unused(gate->budgets.items[i].pattern, "budget", &always);
}

/* `weights` are the stacks' own; NULL for the profile's. */
static double matching_share(struct pattern *pattern, const struct profile *profile, const uint64_t *weights)
{
    uint8_t *marks = memory_alloc(profile_frame_count(profile), 1);
    bool *under = memory_alloc(profile_stack_count(profile), sizeof *under);
    pattern_mark_frames(pattern, profile, PATTERN_NAMES, marks, 1);
    uint64_t matching = 0, all = 0;
    for (stack_id id = 0; id < profile_stack_count(profile); id++) {
        struct stack stack = profile_stack(profile, id);
        uint64_t weight = weights ? weights[id] : profile_weight(profile, id);
        under[id] = id != ROOT_STACK && (under[stack.parent] || marks[stack.frame]);
        all += weight;
        matching += under[id] ? weight : 0;
    }
    free(under);
    free(marks);
    return all ? (double)matching / (double)all : 0;
}

static void check_budgets(const struct gate *gate, const struct profile *profile, const uint64_t *weights,
                          struct sampling sampling, struct verdict *verdict)
{
    for (size_t i = 0; i < gate->budgets.count; i++) {
        const struct budget *budget = &gate->budgets.items[i];
        double share = matching_share(budget->pattern, profile, weights);
        bool exceeded = 100 * share > budget->limit * (1 + 1e-9);
        ARRAY_PUSH(&verdict->budgets, (struct budget_result){budget->text, budget->limit, 100 * share,
                                                             100 * sampling_error(sampling, share), exceeded});
        verdict->fails |= exceeded;
    }
}

void gate_judge_profile(const struct gate *gate, const struct profile *profile, struct verdict *verdict)
{
    verdict->facts = profile->facts;
    if (!gate->budgets.count)
        return;
    check_budgets(gate, profile, NULL, sampling_of(profile), verdict);
    verdict->kind = verdict->fails ? VERDICT_REGRESSED : VERDICT_UNCHANGED;
}

static struct effort effort_for(const struct measurements *measurements, const double *amounts)
{
    return noise_effort(&measurements->noise, amounts,
                        measurements_risk(measurements, measurements->function_family, amounts));
}

/* Looks for what grew by more than `resolution` but not beyond noise, and takes what is nearest to being settled.
 * A growth of less than `clearest` times its margin does not count. */
static bool find_uncertain_growth(const struct comparison *comparison, double resolution, double clearest,
                                  struct verdict *verdict)
{
    const struct measurements *measurements = comparison->measurements;
    const double *chosen = NULL;
    struct finding uncertain = {0};
    string_id chosen_name = 0;
    for (string_id name = 0; name < measurements->function_rows; name++) {
        for (enum measure measure = MEASURE_TOTAL; measure <= MEASURE_SELF; measure++) {
            const double *amounts = name ? measurements_row(measurements, measurements->functions[measure], name)
                                         : measurements->stacks[MEASURE_TOTAL];
            struct change change = measurements_judge(measurements, amounts);
            double growth = change.after - change.before;
            /* `main` and its callers are other names for the total. */
            if (name && measure == MEASURE_TOTAL && change.before >= WHOLE_RUN_SHARE * verdict->total.before &&
                change.after >= WHOLE_RUN_SHARE * verdict->total.after)
                continue;
            if (change.beyond_noise || growth <= resolution || growth / (growth - change.low) <= clearest)
                continue;
            clearest = growth / (growth - change.low);
            uncertain = (struct finding){.measure = measure, .change = change};
            chosen = amounts;
            chosen_name = name;
        }
    }
    if (!chosen)
        return false;
    if (chosen_name)
        uncertain.function = text_copy_printable(profile_string(comparison->profile, chosen_name));
    ARRAY_PUSH(&verdict->findings, uncertain);
    verdict->effort = effort_for(measurements, chosen);
    return true;
}

/* Whether even the plainest regression, a new function that costs `resolution`, would have gone unseen. */
static bool is_too_coarse(const struct measurements *measurements, double resolution, struct effort *effort)
{
    size_t count = noise_run_count(&measurements->noise);
    double *amounts = memory_alloc(count, sizeof *amounts);
    for (size_t run = measurements->noise.runs[SIDE_BEFORE]; run < count; run++)
        amounts[run] = resolution;
    bool unseen = resolution > 0 && !measurements_judge(measurements, amounts).beyond_noise;
    if (unseen)
        *effort = effort_for(measurements, amounts);
    free(amounts);
    return unseen;
}

/* The rounds that it takes to see a growth of the total by `resolution`. */
static struct effort effort_for_total(const struct measurements *measurements, double resolution)
{
    const struct noise *noise = &measurements->noise;
    double *amounts = memory_alloc(noise_run_count(noise), sizeof *amounts);
    double factor = (noise->total[SIDE_BEFORE] + resolution) / noise->total[SIDE_AFTER];
    for (size_t run = 0; run < noise_run_count(noise); run++)
        amounts[run] = noise->run_totals[run] * (run < noise->runs[SIDE_BEFORE] ? 1 : factor);
    struct effort effort = {.runs = noise_effort(noise, amounts, measurements_total_risk(measurements)).runs};
    free(amounts);
    return effort;
}

/* --fail-over holds for the CPU time that the kernel counted too, in case the samples missed where it went. */
static void judge_resources(const struct gate *gate, const struct comparison *comparison, struct verdict *verdict)
{
    bool is_whole = missing_time_is_cpu(&verdict->facts) && !comparison->normalized &&
                    verdict->total.before >= WHOLE_RUN_SHARE * comparison->resources[RESOURCE_CPU].change.before;
    for (enum resource resource = 0; resource < RESOURCES; resource++) {
        struct resource_result *result = &verdict->resources[resource];
        struct change change = comparison->resources[resource].change;
        *result = (struct resource_result){.known = comparison->resources[resource].known, .change = change};
        result->limit = resource == RESOURCE_ELAPSED           ? gate->fail_over_elapsed
                        : resource == RESOURCE_CPU && is_whole ? gate->fail_over
                                                               : -1;
        if (!result->known)
            continue;
        if (resource == RESOURCE_CPU && single_run_load_explains(comparison, change))
            change.beyond_noise = false;
        bool is_over = result->limit >= 0 && change_percent(change) > result->limit * (1 + 1e-9);
        result->exceeded = is_over && change.beyond_noise;
        result->uncertain = resource == RESOURCE_ELAPSED && is_over && !change.beyond_noise &&
                            change_percent(change) > FINEST_RESOLUTION;
        double least = fmax(verdict->resolution, resource == RESOURCE_PEAK_MEMORY ? DEFAULT_RESOLUTION : 0);
        result->moved = change.beyond_noise && !comparison->normalized && fabs(change_percent(change)) > least;
        verdict->fails |= result->exceeded;
    }
}

/* Keeps the findings that are sure. If there are none, keeps the first of the others and returns the doubt about it. */
static const char *keep_sure_findings(const struct comparison *comparison, struct findings *findings)
{
    const char *doubt = findings->count ? single_run_doubt(comparison, &findings->items[0]) : NULL;
    size_t kept = findings->count > 0;
    for (size_t i = 1; i < findings->count; i++) {
        if (single_run_doubt(comparison, &findings->items[i])) {
            finding_deinit(&findings->items[i]);
            continue;
        }
        if (doubt)
            finding_deinit(&findings->items[--kept]);
        doubt = NULL;
        findings->items[kept++] = findings->items[i];
    }
    findings->count = kept;
    return doubt;
}

static enum verdict_kind decide(const struct comparison *comparison, double limit, double resolution,
                                struct verdict *verdict)
{
    attribution_find(comparison, 1, limit, &verdict->findings);
    const char *doubt = keep_sure_findings(comparison, &verdict->findings);
    if (doubt && !verdict->fails) {
        verdict->doubt = doubt;
        verdict->effort.runs = ENOUGH_RUNS;
        return VERDICT_INCONCLUSIVE;
    }
    verdict->fails |= verdict->has_limit && verdict->findings.count;
    if (verdict->fails || verdict->findings.count)
        return VERDICT_REGRESSED;
    /* Pairs know the total far better than any function, whose share is as uncertain as its samples are few. */
    bool by_total = comparison->measurements->noise.paired && !comparison->normalized;
    bool is_bounded = by_total && (verdict->total.high < resolution || verdict->total.after == 0);
    if (!is_bounded && find_uncertain_growth(comparison, resolution, by_total ? REACH_OF_CHANCE : 0, verdict))
        return VERDICT_INCONCLUSIVE;
    if (verdict->resources[RESOURCE_ELAPSED].uncertain) {
        verdict->effort = comparison->resources[RESOURCE_ELAPSED].effort;
        return VERDICT_INCONCLUSIVE;
    }
    attribution_find(comparison, -1, limit, &verdict->findings);
    if (keep_sure_findings(comparison, &verdict->findings))
        finding_deinit(&verdict->findings.items[--verdict->findings.count]);
    if (verdict->findings.count)
        return VERDICT_IMPROVED;
    if (by_total && !is_bounded)
        verdict->effort = effort_for_total(comparison->measurements, resolution);
    bool unseen = by_total ? !is_bounded : is_too_coarse(comparison->measurements, resolution, &verdict->effort);
    return unseen ? VERDICT_INCONCLUSIVE : VERDICT_UNCHANGED;
}

void gate_judge_comparison(const struct gate *gate, const struct comparison *comparison, struct verdict *verdict)
{
    const struct noise *noise = &comparison->measurements->noise;
    verdict->compared = true;
    verdict->of_shares = comparison->normalized;
    verdict->ignores_noise = noise->ignored;
    verdict->drift_assumed = !noise_is_measured(noise) && !noise->ignored;
    verdict->has_limit = gate->fail_over >= 0;
    verdict->pairing = comparison->pairing;
    verdict->rounds = comparison->pairing ? noise->runs[SIDE_BEFORE] : 0;
    verdict->facts = comparison->profile->facts;
    verdict->total = comparison_of_stack(comparison, ROOT_STACK, MEASURE_TOTAL);
    verdict->limit = fmax(0, gate->fail_over);
    verdict->resolution = verdict->has_limit ? fmax(gate->fail_over, FINEST_RESOLUTION) : DEFAULT_RESOLUTION;

    double samples = noise->total[SIDE_AFTER] / noise->sample_amount[SIDE_AFTER] * (double)noise->runs[SIDE_AFTER];
    check_budgets(gate, comparison->profile, comparison->sides[SIDE_AFTER].weights,
                  (struct sampling){.samples = samples}, verdict);
    judge_resources(gate, comparison, verdict);
    double percent = verdict->total.before / 100;
    verdict->kind = decide(comparison, verdict->limit * percent, verdict->resolution * percent, verdict);
    verdict->fails |= gate->require_verdict && verdict->kind == VERDICT_INCONCLUSIVE;
}

void gate_judge_history(const struct gate *gate, struct verdict *verdict)
{
    struct history_sum *sum = &verdict->history;
    if (!sum->commit || gate->fail_over < 0)
        return;
    verdict->has_limit = true;
    verdict->limit = gate->fail_over;
    sum->over = change_percent(sum->change) > gate->fail_over * (1 + 1e-9);
    if (sum->over && sum->change.beyond_noise) {
        /* What shrank, or may have grown, is not why the gate fails. */
        while (verdict->kind != VERDICT_REGRESSED && verdict->findings.count)
            finding_deinit(&verdict->findings.items[--verdict->findings.count]);
        verdict->effort = (struct effort){0};
        verdict->kind = VERDICT_REGRESSED;
        verdict->fails = true;
    } else if (!verdict->compared && !verdict->fails) {
        bool improved = sum->change.beyond_noise && -change_percent(sum->change) > gate->fail_over;
        verdict->kind = sum->over ? VERDICT_INCONCLUSIVE : improved ? VERDICT_IMPROVED : VERDICT_UNCHANGED;
        verdict->fails = sum->over && gate->require_verdict;
    }
}
