#include "render/views/reports/json_parts.h"

#include <math.h>
#include <stdlib.h>

#include "formats/core/text.h"

#define LAYOUT (JSON_INDENT(2) | JSON_REAL_PRECISION(15))

json_t *json_of_span(struct span text)
{
    char *printable = text_copy_printable(text);
    json_t *string = json_string(printable);
    free(printable);
    return string;
}

json_t *json_of_text(const char *text)
{
    return text ? json_of_span(span_of(text)) : json_null();
}

json_t *json_of_amount(double amount)
{
    return amount == round(amount) && fabs(amount) < 0x1p63 ? json_integer((json_int_t)amount) : json_real(amount);
}

json_t *json_of_rounded(double value)
{
    return json_of_amount(fabs(value) < 1e11 ? round(value * 1e4) / 1e4 : round(value));
}

json_t *json_of_change(struct change change, double base)
{
    double difference = change.after - change.before;
    return json_pack("{so so so so so so sb}", "before", json_of_amount(change.before), "after",
                     json_of_amount(change.after), "change", json_of_amount(difference), "change_percent",
                     base > 0 ? json_of_rounded(100 * difference / base) : json_null(), "low",
                     json_of_rounded(change.low), "high", json_of_rounded(change.high), "beyond_noise",
                     change.beyond_noise);
}

static json_t *of_findings(const struct verdict *verdict)
{
    json_t *list = json_array();
    for (size_t i = 0; i < verdict->findings.count; i++) {
        const struct finding *finding = &verdict->findings.items[i];
        json_t *entry = json_pack("{so so so ss}", "function", json_of_text(finding->function), "caller",
                                  json_of_text(finding->caller), "most_in", json_of_text(finding->most_in), "measure",
                                  finding->measure == MEASURE_SELF ? "self" : "total");
        json_object_update_new(entry, json_pack("{so so so so}", "user_function", json_of_text(finding->user_function),
                                                "library_function", json_of_text(finding->library_function), "file",
                                                json_of_text(finding->file), "line",
                                                finding->file ? json_integer(finding->line) : json_null()));
        json_t *named = json_array();
        for (size_t at = 0; at < COUNT_OF(finding->named_callers) && finding->named_callers[at]; at++)
            json_array_append_new(named, json_of_text(finding->named_callers[at]));
        json_object_set_new(entry, "named_callers", named);
        json_object_update_new(entry, json_of_change(finding->change, verdict->total.before));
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
                                        json_of_amount(budget->limit), "percent", json_of_rounded(budget->share),
                                        "error", json_of_rounded(budget->error), "exceeded", budget->exceeded));
    }
    return list;
}

static json_t *of_need(double count)
{
    return count > 0 ? json_of_amount(count) : json_null();
}

static json_t *of_resources(const struct verdict *verdict)
{
    json_t *all = json_object();
    for (enum resource resource = 0; resource < RESOURCES; resource++) {
        const struct resource_result *result = &verdict->resources[resource];
        json_t *entry = result->known ? json_of_change(result->change, result->change.before) : json_null();
        if (result->known)
            json_object_update_new(entry, json_pack("{so sb}", "limit_percent",
                                                    result->limit >= 0 ? json_of_amount(result->limit) : json_null(),
                                                    "exceeded", result->exceeded));
        json_object_set_new(all, resource_kinds[resource].json_key, entry);
    }
    return all;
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
                                  json_of_span(buffer_span(&reason)), "fail_over_percent",
                                  verdict->has_limit ? json_of_amount(verdict->limit) : json_null(), "findings",
                                  of_findings(verdict), "budgets", of_budgets(verdict), "runs_needed",
                                  of_need(verdict->effort.runs), "samples_needed", of_need(verdict->effort.samples)));
    if (verdict->compared)
        json_object_update_new(
            object, json_pack("{so so so}", "total", json_of_change(verdict->total, verdict->total.before), "resources",
                              of_resources(verdict), "pairing", json_of_text(runs_pairing_name(verdict->pairing))));
}

void json_finish(json_t *document, FILE *stream)
{
    if (!document)
        memory_exhausted();
    json_dumpf(document, stream, LAYOUT);
    fputc('\n', stream);
    json_decref(document);
}

static char *take_text(json_t *value)
{
    char *text = json_dumps(value, LAYOUT);
    if (!text)
        memory_exhausted();
    json_decref(value);
    return text;
}

struct json_list json_list_begin(json_t *document, const char *key, FILE *stream)
{
    json_object_set_new(document, key, json_array());
    char *text = take_text(document);
    fwrite(text, 1, (size_t)(strrchr(text, ']') - text), stream);
    free(text);
    return (struct json_list){.stream = stream};
}

void json_list_add(struct json_list *list, json_t *item)
{
    char *text = take_text(item);
    fputs(list->count++ ? "," : "", list->stream);
    for (struct span rest = span_of(text), line; span_take_field(&rest, '\n', &line);)
        fprintf(list->stream, "\n    %.*s", SPAN_ARGS(line));
    free(text);
}

void json_list_end(const struct json_list *list)
{
    fputs(list->count ? "\n  ]\n}\n" : "]\n}\n", list->stream);
}
