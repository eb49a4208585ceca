#include "render/batch/summaries.h"
#include "render/views/reports/json_parts.h"

static json_t *of_file(const struct benchmark *benchmark, enum outcome outcome, const char *extension)
{
    return outcome_has_files(outcome) ? json_sprintf("%s.%s", benchmark->slug, extension) : json_null();
}

static json_t *of_history(const struct benchmark *benchmark)
{
    const struct history_sum *sum = &benchmark->verdict.history;
    const struct trend *trend = &benchmark->trend;
    json_t *jumps = json_array();
    for (size_t i = 0; i < trend->points.count; i++)
        if (trend->points.items[i].jump != 0)
            json_array_append_new(jumps,
                                  json_pack("{so so}", "commit", json_of_text(trend->points.items[i].commit),
                                            "change_percent", json_of_rounded(100 * trend->points.items[i].jump)));
    return json_pack("{sI so so so sb so}", "commits", (json_int_t)trend->points.count, "pinned",
                     json_of_text(trend->points.count ? trend->points.items[trend->pinned].commit : NULL),
                     "since_pinned", sum->commit ? json_of_change(sum->change, sum->change.before) : json_null(),
                     "most_in", json_of_text(sum->most_in), "exceeded", sum->over && sum->change.beyond_noise,
                     "level_changes", jumps);
}

static json_t *of_benchmark(const struct benchmarks *benchmarks, const struct benchmark *benchmark)
{
    enum outcome outcome = outcome_of(benchmarks, benchmark);
    bool made = outcome_has_files(outcome);
    const struct profile_facts *facts = &benchmark->verdict.facts;
    json_t *entry = json_pack(
        "{so ss so so so sI sI so so so}", "name", json_of_text(benchmark->name), "status", outcome_name(outcome),
        "error", json_of_text(benchmark->problem), "page", of_file(benchmark, outcome, "html"), "svg",
        of_file(benchmark, outcome, "svg"), "runs_before", (json_int_t)benchmark->runs[SIDE_BEFORE].count, "runs_after",
        (json_int_t)benchmark->runs[SIDE_AFTER].count, "event", json_of_text(facts->event[0] ? facts->event : NULL),
        "unit", json_of_text(facts->unit[0] ? facts->unit : NULL), "amount",
        made ? json_of_amount(benchmark->total) : json_null());
    json_object_set_new(entry, "total", json_null());
    json_object_set_new(entry, "history", made && benchmark->summary ? of_history(benchmark) : json_null());
    json_set_verdict(entry, made ? &benchmark->verdict : NULL);
    return entry;
}

void summary_write_json(const struct benchmarks *benchmarks, FILE *stream)
{
    json_t *counts = json_object(), *profiles = json_array();
    for (enum outcome outcome = 0; outcome < OUTCOMES; outcome++)
        json_object_set_new(counts, outcome_name(outcome),
                            json_integer((json_int_t)outcome_count(benchmarks, outcome)));
    bool failed = false;
    for (size_t i = 0; i < benchmarks->count; i++) {
        json_array_append_new(profiles, of_benchmark(benchmarks, &benchmarks->items[i]));
        failed |= benchmarks->items[i].verdict.fails;
    }
    json_finish(json_pack("{si ss sb so so}", "version", JSON_VERSION, "kind", "report", "gate_failed", failed,
                          "counts", counts, "profiles", profiles),
                stream);
}
