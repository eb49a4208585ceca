#include "render/analysis/analysis.h"

#include <math.h>
#include <stdlib.h>

#include "formats/model/amount.h"
#include "formats/model/transform.h"
#include "render/analysis/diff/cycles_as_time.h"
#include "render/analysis/diff/missing_time.h"
#include "render/analysis/diff/run_checks.h"
#include "render/analysis/gate/user_code.h"

/* Every wait is timed, so a few long ones are no few samples. They count as one for each of these nanoseconds. */
#define WAIT_STEP 1e6

struct named_runs {
    ARRAY(struct named_run) sides[SIDES];
    enum pairing pairing;
};

/* The weight that went into the filters, and that came out. */
struct filter_totals {
    double all, kept;
};

static void named_runs_deinit(struct named_runs *runs)
{
    for (enum side side = 0; side < SIDES; side++) {
        for (size_t i = 0; i < runs->sides[side].count; i++)
            profile_destroy(runs->sides[side].items[i].profile);
        free(runs->sides[side].items);
    }
}

static void apply_filter(const struct analysis_settings *settings, struct profile **profile,
                         struct filter_totals *totals)
{
    struct profile *filtered = filter_apply(settings->filter, *profile);
    if (!filtered)
        return;
    totals->all += profile_amount(*profile, profile_total_weight(*profile));
    totals->kept += profile_amount(filtered, profile_total_weight(filtered));
    profile_destroy(*profile);
    *profile = filtered;
}

static bool report_filtered(const struct analysis_settings *settings, struct filter_totals totals,
                            const struct profile_facts *facts, const char *name, struct error *error)
{
    if (!filter_check(settings->filter, error))
        return false;
    if (totals.kept >= totals.all * (1 - 1e-12))
        return true;
    if (totals.kept == 0)
        return error_set(error, "no samples are left after --focus and --ignore");
    CLEANUP(buffer_deinit) struct buffer text = {0};
    amount_add(&text, totals.kept, facts->unit, facts->event);
    buffer_add(&text, SPAN(" of "));
    amount_add(&text, totals.all, facts->unit, facts->event);
    diagnostics_note(settings->diagnostics, "%s%sthe filters kept %s (%.1f%%); shares are of that part",
                     name ? name : "", name ? ": " : "", buffer_text(&text), 100 * totals.kept / totals.all);
    return true;
}

static bool merge_last(const struct analysis_settings *settings, struct named_runs *runs, struct error *error)
{
    struct named_run *first = &runs->sides[SIDE_AFTER].items[0], last = first[--runs->sides[SIDE_AFTER].count];
    run_checks_warn_of_headers(first, &last, settings->diagnostics);
    bool done = profile_merge(first->profile, last.profile, error) || error_prefix(error, "%s", last.name);
    profile_destroy(last.profile);
    return done;
}

/* Files that are only to be added up are merged as they come, so that a thousand need no more memory than two. */
static bool read_runs(const struct analysis_settings *settings, const struct paths paths[SIDES],
                      struct named_runs *runs, struct error *error)
{
    bool has_baseline = paths[SIDE_BEFORE].count;
    for (enum side side = 0; side < SIDES; side++) {
        for (size_t i = 0; i < paths[side].count; i++) {
            CLEANUP(runs_deinit) struct runs read = {0};
            const char *name = load_name(paths[side].items[i]);
            if (!load_file(&settings->loader, paths[side].items[i], &read, error))
                return false;
            bool is_diff = read.sides[SIDE_BEFORE].count, follows_diff = runs->sides[SIDE_BEFORE].count;
            /* Before a header had the elapsed time, the length of the recording was the nearest to it. */
            uint64_t *counts = read.sides[SIDE_AFTER].items[0]->facts.counts;
            if (has_baseline && !counts[COUNT_ELAPSED])
                counts[COUNT_ELAPSED] = counts[COUNT_DURATION];
            for (enum side part = 0; part < SIDES; part++) {
                for (size_t run = 0; run < read.sides[part].count; run++)
                    ARRAY_PUSH(&runs->sides[is_diff ? part : side],
                               (struct named_run){read.sides[part].items[run], name});
                read.sides[part].count = 0;
            }
            runs->pairing = i == 0 || runs->pairing == read.pairing ? read.pairing : PAIRING_NONE;
            if (has_baseline && is_diff)
                return error_set(error,
                                 "%s has two counts a line, so it is a diff already: give it without --diff, or "
                                 "add --columns 1 if its last frames end in a number",
                                 name);
            if (has_baseline || i == 0)
                continue;
            if (is_diff != follows_diff)
                return error_set(error, "only one of %s and %s has two counts a line; --columns 1 reads both as one",
                                 runs->sides[SIDE_AFTER].items[0].name, name);
            if (!is_diff && !merge_last(settings, runs, error))
                return false;
        }
    }
    return true;
}

/* What a sample weighs in each run. This comes before the filters, which may leave too little to tell. */
static double *weigh_samples(const struct analysis_settings *settings, const struct named_run *runs,
                             struct profile *const *profiles, size_t count)
{
    const struct comparison_options *options = options_values(settings->options, &comparison_group);
    struct sampling *samplings = memory_alloc(count, sizeof *samplings);
    double *amounts = memory_alloc(count, sizeof *amounts);
    sampling_of_runs(profiles, count, samplings);
    bool silent = options->noise_off;
    for (size_t i = 0; i < count; i++) {
        const struct profile_facts *facts = &profiles[i]->facts;
        bool is_timed =
            span_starts_with(span_of(facts->event), SPAN("off")) && strcmp(facts->unit, UNIT_NANOSECONDS) == 0;
        /* Time that was counted and not sampled, as in the kernel, makes no sample heavier. */
        if (facts->counts[COUNT_SAMPLED_TIME] && facts->counts[COUNT_SAMPLES] && missing_time_is_cpu(facts))
            samplings[i].amount =
                fmin(samplings[i].amount, (double)(facts->counts[COUNT_SAMPLED_TIME] + facts->counts[COUNT_LOST_TIME]) /
                                              (double)facts->counts[COUNT_SAMPLES]);
        amounts[i] = is_timed ? fmin(samplings[i].amount, WAIT_STEP) : samplings[i].amount;
        if (!silent)
            sampling_warn_if_implausible(samplings[i], runs[i].name, settings->diagnostics);
        silent |= samplings[i].implausible;
    }
    free(samplings);
    return amounts;
}

static struct comparison_options choose_options(const struct analysis_settings *settings,
                                                const struct comparison_runs *runs)
{
    struct comparison_options options =
        *(struct comparison_options *)options_values(settings->options, &comparison_group);
    options.drift_stated = options_given(settings->options, "drift");
    if (runs->counts[SIDE_BEFORE] + runs->counts[SIDE_AFTER] == 2 && !options_given(settings->options, "noise") &&
        run_checks_are_snapshots(&runs->profiles[0]->facts, &runs->profiles[1]->facts)) {
        options.noise_off = true;
        diagnostics_note(
            settings->diagnostics,
            "these are snapshots of one heap, so every difference is shown: it is of blocks that came or went");
    }
    if (runs->pairing && runs->counts[SIDE_BEFORE] < NOISE_FEWEST_ROUNDS)
        diagnostics_warn(settings->diagnostics,
                         "fewer than %d rounds do not show their noise, so they are judged as separate runs",
                         NOISE_FEWEST_ROUNDS);
    else if (runs->pairing && options.drift_stated)
        diagnostics_warn(settings->diagnostics, "--drift has no effect on paired runs");
    return options;
}

static bool compare(struct analysis *analysis, const struct analysis_settings *settings, struct named_runs *runs,
                    const char *name, struct error *error)
{
    struct comparison_runs input = {.counts = {runs->sides[SIDE_BEFORE].count, runs->sides[SIDE_AFTER].count},
                                    .comparisons = settings->comparisons,
                                    .pairing = runs->pairing};
    for (size_t i = 0; i < input.counts[SIDE_AFTER]; i++)
        ARRAY_PUSH(&runs->sides[SIDE_BEFORE], runs->sides[SIDE_AFTER].items[i]);
    runs->sides[SIDE_AFTER].count = 0;
    struct named_run *all = runs->sides[SIDE_BEFORE].items;
    size_t count = runs->sides[SIDE_BEFORE].count;
    cycles_as_time(all, count, settings->diagnostics);
    if (!run_checks_pass(all, input.counts, gate_needs_baseline(settings->gate), settings->diagnostics, error))
        return false;

    struct profile **profiles = memory_alloc(count, sizeof(struct profile *));
    for (size_t i = 0; i < count; i++)
        missing_time_spread_lost(profiles[i] = all[i].profile);
    double *amounts = weigh_samples(settings, all, profiles, count);
    struct filter_totals totals = {0};
    for (size_t i = 0; i < count; i++) {
        missing_time_add_kernel(all[i].profile);
        apply_filter(settings, &all[i].profile, &totals);
        profiles[i] = all[i].profile;
    }
    analysis->was_filtered = true;
    input.profiles = profiles;
    input.sample_amounts = amounts;
    struct comparison_options options = choose_options(settings, &input);
    if (report_filtered(settings, totals, &profiles[0]->facts, name, error))
        analysis->comparison = comparison_create(&input, &options, error);
    bool done = analysis->comparison && gate_can_judge(settings->gate, analysis->comparison, error);
    if (done) {
        gate_judge_comparison(settings->gate, analysis->comparison, &analysis->verdict);
        user_code_find(&analysis->verdict.findings, &input);
    }
    free(amounts);
    free(profiles);
    return done;
}

void analysis_put_in_words(struct analysis *analysis)
{
    if (analysis->verdict.kind == VERDICT_NONE)
        return;
    analysis->sentence.size = 0;
    verdict_add_sentence(&analysis->sentence, &analysis->verdict);
    buffer_text(&analysis->sentence);
}

bool analysis_init(struct analysis *analysis, const struct analysis_settings *settings, const struct paths sides[SIDES],
                   const char *name, struct error *error)
{
    CLEANUP(named_runs_deinit) struct named_runs runs = {0};
    CLEANUP(run_files_deinit) struct run_files before = {0}, after = {0};
    struct paths files[SIDES] = {sides[SIDE_BEFORE], sides[SIDE_AFTER]};
    if (sides[SIDE_BEFORE].count && (!run_files_expand(&before, &files[SIDE_BEFORE], error) ||
                                     !run_files_expand(&after, &files[SIDE_AFTER], error)))
        return false;
    if (!read_runs(settings, files, &runs, error))
        return false;
    if (!runs.sides[SIDE_AFTER].count)
        return error_set(error, "there is no profile to read");
    if (runs.sides[SIDE_BEFORE].count) {
        if (!compare(analysis, settings, &runs, name, error))
            return false;
    } else {
        struct filter_totals totals = {0};
        analysis->profile = runs.sides[SIDE_AFTER].items[--runs.sides[SIDE_AFTER].count].profile;
        apply_filter(settings, &analysis->profile, &totals);
        analysis->was_filtered = true;
        if (!profile_check(analysis->profile, error) ||
            !report_filtered(settings, totals, &analysis->profile->facts, name, error))
            return false;
        gate_judge_profile(settings->gate, analysis->profile, &analysis->verdict);
    }
    analysis_put_in_words(analysis);
    return gate_check(settings->gate, error);
}

void analysis_deinit(struct analysis *analysis)
{
    profile_destroy(analysis->profile);
    comparison_destroy(analysis->comparison);
    verdict_deinit(&analysis->verdict);
    buffer_deinit(&analysis->sentence);
}
