#include "render/reports/json.h"

#include <math.h>

#include "formats/base/text.h"
#include "render/reports/changes.h"
#include "render/reports/costs.h"
#include "render/sampling.h"

static json_t *of_span(struct span text)
{
    CLEANUP(buffer_deinit) struct buffer printable = {0};
    text_add_printable(&printable, text);
    return json_string(buffer_text(&printable));
}

json_t *json_of_text(const char *text)
{
    return text ? of_span(span_of(text)) : json_null();
}

static json_t *of_known(struct span text)
{
    return text.size ? of_span(text) : json_null();
}

json_t *json_of_amount(double amount)
{
    return amount == round(amount) && fabs(amount) < 0x1p63 ? json_integer((json_int_t)amount) : json_real(amount);
}

static json_t *of_rounded(double value)
{
    return json_of_amount(fabs(value) < 1e11 ? round(value * 1e4) / 1e4 : round(value));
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

static json_t *of_change(struct change change, double base)
{
    double difference = change.after - change.before;
    return json_pack("{so so so so so so sb}", "before", json_of_amount(change.before), "after",
                     json_of_amount(change.after), "change", json_of_amount(difference), "change_percent",
                     base > 0 ? of_rounded(100 * difference / base) : json_null(), "low", of_rounded(change.low),
                     "high", of_rounded(change.high), "beyond_noise", change.beyond_noise);
}

static json_t *of_findings(const struct verdict *verdict)
{
    json_t *list = json_array();
    for (size_t i = 0; i < verdict->findings.count; i++) {
        const struct finding *finding = &verdict->findings.items[i];
        json_t *entry = json_pack("{so so so ss}", "function", json_of_text(finding->function), "caller",
                                  json_of_text(finding->caller), "most_in", json_of_text(finding->most_in), "measure",
                                  finding->measure == MEASURE_SELF ? "self" : "total");
        json_object_update_new(entry, of_change(finding->change, verdict->total.before));
        json_array_append_new(list, entry);
    }
    return list;
}

static json_t *of_budgets(const struct verdict *verdict)
{
    json_t *list = json_array();
    for (size_t i = 0; i < verdict->budgets.count; i++) {
        const struct budget_result *budget = &verdict->budgets.items[i];
        json_array_append_new(list,
                              json_pack("{so so so so sb}", "pattern", json_of_text(budget->pattern), "limit_percent",
                                        json_of_amount(budget->limit), "percent", of_rounded(budget->share), "error",
                                        of_rounded(budget->error), "exceeded", budget->exceeded));
    }
    return list;
}

static json_t *of_need(double count)
{
    return count > 0 ? json_of_amount(count) : json_null();
}

void json_set_verdict(json_t *object, const struct verdict *verdict)
{
    bool judged = verdict && verdict->kind != VERDICT_NONE;
    json_object_set_new(object, "verdict", json_of_text(judged ? verdict_name(verdict->kind) : NULL));
    if (!judged) {
        json_object_set_new(object, "gate", json_null());
        return;
    }
    CLEANUP(buffer_deinit) struct buffer reason = {0};
    verdict_add_reason(&reason, verdict);
    json_object_set_new(object, "gate",
                        json_pack("{sb so so so so so so}", "failed", verdict->fails, "reason",
                                  of_span(buffer_span(&reason)), "fail_over_percent",
                                  verdict->has_limit ? json_of_amount(verdict->limit) : json_null(), "findings",
                                  of_findings(verdict), "budgets", of_budgets(verdict), "runs_needed",
                                  of_need(verdict->effort.runs), "samples_needed", of_need(verdict->effort.samples)));
    if (verdict->compared)
        json_object_set_new(object, "total", of_change(verdict->total, verdict->total.before));
}

void json_finish(json_t *document, FILE *stream)
{
    if (!document)
        memory_exhausted();
    json_dumpf(document, stream, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    fputc('\n', stream);
    json_decref(document);
}

static json_t *of_function(const struct profile *profile, const struct cost *cost, struct sampling sampling)
{
    const struct frame *frame = profile_frame(profile, cost->frame);
    double self = share_of(profile, cost->self), total = share_of(profile, cost->total);
    return json_pack("{so so so so so so so so so}", "name", of_span(cost->label), "file",
                     of_known(profile_string(profile, frame->file)), "module",
                     of_known(profile_string(profile, profile_module(profile, frame->module)->path)), "self",
                     of_weight(profile, cost->self), "self_percent", of_rounded(100 * self), "self_error",
                     of_rounded(100 * sampling_error(sampling, self)), "total", of_weight(profile, cost->total),
                     "total_percent", of_rounded(100 * total), "total_error",
                     of_rounded(100 * sampling_error(sampling, total)));
}

static json_t *describe_profile(json_t *document, const struct view_input *input)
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
    CLEANUP(costs_deinit) struct costs costs;
    costs_init(&costs, profile, BY_FUNCTION);
    json_t *functions = json_array();
    for (size_t i = 0; i < costs.count; i++)
        json_array_append_new(functions, of_function(profile, &costs.items[i], sampling));
    return functions;
}

static json_t *of_side(const struct comparison_side *side)
{
    return json_pack("{so so so}", "runs", of_count(side->runs), "samples",
                     of_stated(side->facts.counts[COUNT_SAMPLES]), "command", of_known(span_of(side->facts.command)));
}

static json_t *describe_diff(json_t *document, const struct comparison *comparison)
{
    const struct comparison_side *sides = comparison->sides;
    json_t *noise =
        json_pack("{sb so so sb}", "enabled", !comparison->ignores_noise, "confidence_percent",
                  of_rounded(100 * (1 - NOISE_RISK)), "drift_percent", of_rounded(100 * comparison_drift(comparison)),
                  "drift_measured", sides[SIDE_BEFORE].runs + sides[SIDE_AFTER].runs > 2);
    json_object_update_new(document, json_pack("{so so sb so}", "before", of_side(&sides[SIDE_BEFORE]), "after",
                                               of_side(&sides[SIDE_AFTER]), "normalized", comparison->normalized,
                                               "noise", noise));
    double base = comparison_of_stack(comparison, ROOT_STACK, MEASURE_TOTAL).before;
    CLEANUP(changes_deinit) struct changes changes;
    changes_init(&changes, comparison);
    json_t *functions = json_array();
    for (size_t i = 0; i < changes.count; i++) {
        const struct function_change *function = &changes.items[i];
        json_array_append_new(functions, json_pack("{so so so}", "name", of_span(function->name), "self",
                                                   of_change(function->by[MEASURE_SELF], base), "total",
                                                   of_change(function->by[MEASURE_TOTAL], base)));
    }
    return functions;
}

static bool write_json(const struct view_input *input, FILE *stream, struct error *error)
{
    (void)error;
    const struct profile_facts *facts = &input->profile->facts;
    json_t *document = json_pack("{si ss so so so}", "version", JSON_VERSION, "kind",
                                 input->comparison ? "diff" : "profile", "command", of_known(span_of(facts->command)),
                                 "event", of_known(span_of(facts->event)), "unit", of_known(span_of(facts->unit)));
    json_t *functions =
        input->comparison ? describe_diff(document, input->comparison) : describe_profile(document, input);
    json_set_verdict(document, input->judgement);
    json_object_set_new(document, "functions", functions);
    json_finish(document, stream);
    return true;
}

const struct view view_json = {
    .name = "json",
    .summary = "a summary for each function, for scripts",
    .extensions = (const char *const[]){"json", NULL},
    .shows_diff = true,
    .write = write_json,
};
