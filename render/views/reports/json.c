/* A profile or a diff by function, for scripts. docs/reference/json.md describes it. */
#include <math.h>

#include "render/analysis/sampling.h"
#include "render/views/reports/changes.h"
#include "render/views/reports/costs.h"
#include "render/views/reports/json_parts.h"

static json_t *of_known(struct span text)
{
    return text.size ? json_of_span(text) : json_null();
}

static json_t *of_count(uint64_t count)
{
    return count > INT64_MAX ? json_real((double)count) : json_integer((json_int_t)count);
}

static json_t *of_stated(uint64_t count)
{
    return count ? of_count(count) : json_null();
}

static json_t *of_weight(const struct profile *profile, uint64_t weight)
{
    return profile_decimals(profile) ? json_of_amount(profile_amount(profile, weight)) : of_count(weight);
}

static json_t *of_function(const struct profile *profile, const struct cost *cost, struct sampling sampling)
{
    const struct frame *frame = profile_frame(profile, cost->frame);
    double self = share_of(profile, cost->self), total = share_of(profile, cost->total);
    return json_pack("{so so so so so so so so so}", "name", json_of_span(cost->label), "file",
                     of_known(profile_string(profile, frame->file)), "module",
                     of_known(profile_string(profile, profile_module(profile, frame->module)->path)), "self",
                     of_weight(profile, cost->self), "self_percent", json_of_rounded(100 * self), "self_error",
                     json_of_rounded(100 * sampling_error(sampling, self)), "total", of_weight(profile, cost->total),
                     "total_percent", json_of_rounded(100 * total), "total_error",
                     json_of_rounded(100 * sampling_error(sampling, total)));
}

static void describe_profile(json_t *document, const struct view_input *input)
{
    const struct profile *profile = input->profile;
    const uint64_t *counts = profile->facts.counts;
    struct sampling sampling = sampling_of(profile);
    sampling_warn_if_implausible(sampling, NULL, input->diagnostics);
    json_object_update_new(
        document, json_pack("{so so sb so so so}", "total", of_weight(profile, profile_total_weight(profile)),
                            "samples", json_of_amount(round(sampling.samples)), "samples_inferred", sampling.inferred,
                            "truncated_samples", of_count(counts[COUNT_TRUNCATED]), "lost_samples",
                            of_count(counts[COUNT_LOST]), "duration_ns", of_stated(counts[COUNT_DURATION])));
}

static void list_costs(struct json_list *functions, const struct profile *profile)
{
    struct sampling sampling = sampling_of(profile);
    CLEANUP(costs_deinit) struct costs costs;
    costs_init(&costs, profile, BY_FUNCTION);
    for (size_t i = 0; i < costs.count; i++)
        json_list_add(functions, of_function(profile, &costs.items[i], sampling));
}

static json_t *of_side(const struct comparison_side *side)
{
    return json_pack("{so so so}", "runs", of_count(side->runs), "samples",
                     of_stated(side->facts.counts[COUNT_SAMPLES]), "command", of_known(span_of(side->facts.command)));
}

static void describe_diff(json_t *document, const struct comparison *comparison)
{
    const struct comparison_side *sides = comparison->sides;
    json_t *noise = json_pack("{sb so so sb}", "enabled", !comparison->ignores_noise, "confidence_percent",
                              json_of_rounded(100 * (1 - NOISE_RISK)), "drift_percent",
                              json_of_rounded(100 * comparison_drift(comparison)), "drift_measured",
                              noise_is_measured(&comparison->measurements->noise));
    json_object_update_new(document, json_pack("{so so sb so}", "before", of_side(&sides[SIDE_BEFORE]), "after",
                                               of_side(&sides[SIDE_AFTER]), "normalized", comparison->normalized,
                                               "noise", noise));
}

static void list_changes(struct json_list *functions, const struct comparison *comparison)
{
    double base = comparison_of_stack(comparison, ROOT_STACK, MEASURE_TOTAL).before;
    CLEANUP(changes_deinit) struct changes changes;
    changes_init(&changes, comparison);
    for (size_t i = 0; i < changes.count; i++) {
        const struct function_change *function = &changes.items[i];
        json_list_add(functions, json_pack("{so so so}", "name", json_of_span(function->name), "self",
                                           json_of_change(function->by[MEASURE_SELF], base), "total",
                                           json_of_change(function->by[MEASURE_TOTAL], base)));
    }
}

static bool write_json(const struct view_input *input, FILE *stream, struct error *error)
{
    (void)error;
    const struct profile_facts *facts = &input->profile->facts;
    json_t *document = json_pack("{si ss so so so}", "version", JSON_VERSION, "kind",
                                 input->comparison ? "diff" : "profile", "command", of_known(span_of(facts->command)),
                                 "event", of_known(span_of(facts->event)), "unit", of_known(span_of(facts->unit)));
    if (input->comparison)
        describe_diff(document, input->comparison);
    else
        describe_profile(document, input);
    json_set_verdict(document, input->judgement);
    struct json_list functions = json_list_begin(document, "functions", stream);
    if (input->comparison)
        list_changes(&functions, input->comparison);
    else
        list_costs(&functions, input->profile);
    json_list_end(&functions);
    return true;
}

const struct view view_json = {
    .name = "json",
    .summary = "a summary for each function, for scripts",
    .extensions = (const char *const[]){"json", NULL},
    .shows_diff = true,
    .write = write_json,
};
