#include "render/analysis/gate/verdict.h"

#include <math.h>
#include <stdlib.h>

#include "formats/core/text.h"
#include "formats/model/amount.h"
#include "render/analysis/short_name.h"

enum {
    MOST_FINDINGS_SAID = 3
};

void finding_deinit(struct finding *finding)
{
    free(finding->function);
    free(finding->caller);
    for (size_t i = 0; i < COUNT_OF(finding->named_callers); i++)
        free(finding->named_callers[i]);
    free(finding->most_in);
    for (size_t i = 0; i < finding->callers.count; i++)
        free(finding->callers.items[i]);
    free(finding->callers.items);
    free(finding->file);
}

void verdict_deinit(struct verdict *verdict)
{
    free(verdict->history.commit);
    free(verdict->history.most_in);
    for (size_t i = 0; i < verdict->findings.count; i++)
        finding_deinit(&verdict->findings.items[i]);
    free(verdict->findings.items);
    free(verdict->budgets.items);
    *verdict = (struct verdict){0};
}

const char *verdict_name(enum verdict_kind kind)
{
    static const char *const names[] = {NULL, "regressed", "improved", "unchanged", "inconclusive"};
    return names[kind];
}

static void add_amount(struct buffer *out, const struct verdict *verdict, double amount)
{
    amount_add(out, amount, verdict->facts.unit, verdict->facts.event);
}

static void add_interval(struct buffer *out, const struct verdict *verdict, struct change change, double base)
{
    if (!verdict->ignores_noise)
        buffer_format(out, " (interval %+.1f%% to %+.1f%%)", 100 * change.low / base, 100 * change.high / base);
}

static void add_separator(struct buffer *out, size_t start)
{
    buffer_add(out, out->size > start ? SPAN("; ") : SPAN(""));
}

static void add_name(struct buffer *out, const char *lead, const char *name)
{
    buffer_add(out, span_of(lead));
    short_name_add(out, span_of(name));
}

static void add_position(struct buffer *out, const struct finding *finding)
{
    buffer_format(out, " (%.*s:%u", SPAN_ARGS(span_basename(span_of(finding->file))), finding->line);
}

/* "label (a.c:9), calling snprintf: __printf_fp" or "label (a.c:9), calling memcpy, which" */
static void add_library_call(struct buffer *out, const struct finding *finding)
{
    add_name(out, "", finding->user_function);
    if (finding->file) {
        add_position(out, finding);
        buffer_add_byte(out, ')');
    }
    add_name(out, ", calling ", finding->library_function);
    if (finding->library_function == finding->function)
        buffer_add(out, SPAN(", which"));
    else
        add_name(out, ": ", finding->function);
}

/* "intern (a.c:9, called from parse)" */
static void add_function(struct buffer *out, const struct finding *finding)
{
    add_name(out, "", finding->function ? finding->function : "the total");
    if (finding->measure == MEASURE_SELF)
        buffer_add(out, SPAN(" itself"));
    size_t start = out->size;
    if (finding->file)
        add_position(out, finding);
    if (finding->named_callers[0])
        add_name(out, " (under ", finding->named_callers[0]);
    const char *caller = finding->named_callers[0] ? finding->named_callers[1] : finding->caller;
    if (caller)
        add_name(out, out->size > start ? ", called from " : " (called from ", caller);
    if (out->size > start)
        buffer_add_byte(out, ')');
}

static void add_finding(struct buffer *out, const struct verdict *verdict, const struct finding *finding)
{
    struct change change = finding->change;
    double base = verdict->total.before, difference = change.after - change.before;
    if (finding->library_function)
        add_library_call(out, finding);
    else
        add_function(out, finding);
    buffer_format(out, " %s from ", difference > 0 ? "grew" : "shrank");
    add_amount(out, verdict, change.before);
    buffer_add(out, SPAN(" to "));
    add_amount(out, verdict, change.after);
    if (base > 0) {
        buffer_format(out, ", %+.1f%%%s", 100 * difference / base, finding->function ? " of the total" : "");
        add_interval(out, verdict, change, base);
    }
    if (finding->most_in)
        add_name(out, ", spread widely and most in ", finding->most_in);
    if (finding->most_in && verdict->drift_assumed && !verdict->doubt)
        buffer_add(out, SPAN(" (a change in the machine's load looks the same; several runs a side tell them apart)"));
}

static void add_findings(struct buffer *out, const struct verdict *verdict)
{
    for (size_t i = 0; i < verdict->findings.count && i < MOST_FINDINGS_SAID; i++) {
        if (i)
            buffer_add(out, SPAN("; "));
        add_finding(out, verdict, &verdict->findings.items[i]);
    }
    if (verdict->findings.count > MOST_FINDINGS_SAID)
        buffer_format(out, "; and %zu more", verdict->findings.count - MOST_FINDINGS_SAID);
}

/* To two significant digits, upward. */
static void add_roughly(struct buffer *out, double count)
{
    double step = pow(10, fmax(0, floor(log10(count)) - 1));
    amount_add_grouped(out, ceil(count / step) * step);
}

void verdict_add_effort(struct buffer *out, const struct verdict *verdict)
{
    buffer_add(out, SPAN("it would take about "));
    if (verdict->effort.samples > 0) {
        add_roughly(out, verdict->effort.samples);
        buffer_add(out, SPAN(" samples a run, or "));
    }
    add_roughly(out, verdict->effort.runs);
    buffer_add(out, verdict->pairing ? SPAN(" rounds") : SPAN(" runs a side"));
    if (verdict->doubt)
        buffer_add(out, SPAN(", or `collect --against`"));
}

static void add_total(struct buffer *out, const struct verdict *verdict)
{
    struct change total = verdict->total;
    if (total.before > 0 && !verdict->of_shares) {
        buffer_format(out, "; the total is at %+.1f%%", change_percent(total));
        add_interval(out, verdict, total, total.before);
    }
}

static void add_uncertain(struct buffer *out, const struct verdict *verdict)
{
    if (verdict->findings.count) {
        add_findings(out, verdict);
        buffer_format(out, "%s%s", verdict->doubt ? ", but " : ", which is ",
                      verdict->doubt ? verdict->doubt : "within noise");
    } else if (verdict->resources[RESOURCE_ELAPSED].uncertain) {
        resource_add(out, RESOURCE_ELAPSED, "grew ", verdict->resources[RESOURCE_ELAPSED].change);
        buffer_add(out, SPAN(", which is within noise"));
    } else if (verdict->rounds >= NOISE_FEWEST_ROUNDS) {
        buffer_format(out, "too much noise to rule out a growth of %g%%", verdict->resolution);
        add_total(out, verdict);
    } else {
        buffer_format(out, "too few samples to see a growth of %g%%", verdict->resolution);
    }
    buffer_add(out, SPAN("; "));
    verdict_add_effort(out, verdict);
}

static void add_unchanged(struct buffer *out, const struct verdict *verdict)
{
    if (verdict->has_limit)
        buffer_format(out, "no growth of over %g%% of the total was seen", verdict->resolution);
    else
        buffer_add(out, SPAN("nothing differs by more than noise"));
    add_total(out, verdict);
}

static void add_budget(struct buffer *out, const struct budget_result *budget)
{
    buffer_add_byte(out, '\'');
    text_add_printable(out, span_of(budget->pattern));
    buffer_format(out, "' takes %.2f%% (±%.1f), %s its budget of %g%%", budget->share, budget->error,
                  budget->exceeded ? "over" : "within", budget->limit);
}

static void add_history(struct buffer *out, const struct verdict *verdict)
{
    const struct history_sum *sum = &verdict->history;
    struct change change = sum->change;
    buffer_format(out, "over the %zu commit%s since %s, the total changed by %+.1f%%", sum->commits,
                  sum->commits == 1 ? "" : "s", sum->commit, change_percent(change));
    add_interval(out, verdict, change, change.before);
    if (sum->most_in && change.beyond_noise)
        add_name(out, ", most in ", sum->most_in);
    if (sum->over)
        buffer_add(out, change.beyond_noise ? SPAN(" (to accept that, --pin a later commit)")
                                            : SPAN(", which is within noise"));
}

bool verdict_mentions(const struct verdict *verdict, enum resource resource)
{
    /* A profile that names what changed has said where the CPU time and the instructions went. */
    bool is_said = verdict->findings.count && verdict->kind != VERDICT_INCONCLUSIVE &&
                   (resource == RESOURCE_CPU || resource == RESOURCE_INSTRUCTIONS);
    return (verdict->resources[resource].moved || verdict->resources[resource].exceeded) && !is_said;
}

void verdict_add_reason(struct buffer *out, const struct verdict *verdict)
{
    size_t start = out->size;
    for (size_t i = 0; i < verdict->budgets.count; i++) {
        const struct budget_result *budget = &verdict->budgets.items[i];
        if (!budget->exceeded && (verdict->compared || verdict->fails))
            continue;
        add_separator(out, start);
        add_budget(out, budget);
    }
    if (verdict->compared && verdict->kind == VERDICT_INCONCLUSIVE) {
        add_uncertain(out, verdict);
    } else if (verdict->findings.count) {
        add_separator(out, start);
        add_findings(out, verdict);
    } else if (verdict->compared && verdict->kind == VERDICT_UNCHANGED) {
        add_unchanged(out, verdict);
    }
    if (verdict->history.commit) {
        add_separator(out, start);
        add_history(out, verdict);
    }
    for (enum resource resource = 0; resource < RESOURCES; resource++) {
        struct change change = verdict->resources[resource].change;
        if (verdict_mentions(verdict, resource)) {
            add_separator(out, start);
            resource_add(out, resource, change.after > change.before ? "grew " : "shrank ", change);
        }
    }
}

void verdict_add_sentence(struct buffer *out, const struct verdict *verdict)
{
    buffer_format(out, "%s: ", verdict_name(verdict->kind));
    verdict_add_reason(out, verdict);
}

void verdict_add_rounds(struct buffer *out, const struct verdict *verdict)
{
    buffer_format(out, "%zu round%s, run %s", verdict->rounds, verdict->rounds == 1 ? "" : "s",
                  verdict->pairing == PAIRING_TOGETHER ? "together" : "in turn");
    for (enum resource resource = 0; resource < RESOURCES; resource++) {
        if (verdict->resources[resource].known) {
            buffer_add(out, SPAN("; "));
            resource_add(out, resource, "", verdict->resources[resource].change);
        }
    }
}
