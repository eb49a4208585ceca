/* summary.md, for a pull request or a job summary. */
#include "formats/core/text.h"
#include "render/analysis/short_name.h"
#include "render/batch/summaries.h"

enum {
    MOST_FINDINGS_LISTED = 3
};

/* Only in a code span is a name safe from becoming markup, a link or a mention. Its fence is longer than any run of
 * backticks inside, and a table still splits at a bar unless that is escaped. */
static void add_code(struct buffer *out, const char *raw)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    text_add_printable(&text, span_of(raw));
    size_t fence = 1;
    for (size_t i = 0, run = 0; i < text.size; i++) {
        run = text.data[i] == '`' ? run + 1 : 0;
        fence = run >= fence ? run + 1 : fence;
    }
    for (size_t i = 0; i < fence; i++)
        buffer_add_byte(out, '`');
    buffer_add(out, span_head(SPAN(" "), fence > 1));
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] == '|')
            buffer_add(out, i && text.data[i - 1] == '\\' ? SPAN(" \\") : SPAN("\\"));
        buffer_add_byte(out, text.data[i]);
    }
    buffer_add(out, span_head(SPAN(" "), fence > 1));
    for (size_t i = 0; i < fence; i++)
        buffer_add_byte(out, '`');
}

/* The name of a unit comes from the profile too. */
static void add_total(struct buffer *out, const struct benchmark *benchmark, enum side side)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    outcome_add_total(&text, benchmark, side);
    if (strpbrk(buffer_text(&text), "\\`*_[]<>|~&#@$:"))
        add_code(out, text.data);
    else
        buffer_add(out, buffer_span(&text));
    buffer_add(out, SPAN(" | "));
}

static void add_percent(struct buffer *out, const struct verdict *verdict, struct change change)
{
    if (verdict->compared && verdict->total.before > 0)
        buffer_format(out, "%+.1f%%", 100 * (change.after - change.before) / verdict->total.before);
}

static void add_name(struct buffer *out, const char *lead, const char *name)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    short_name_add(&text, span_of(name));
    buffer_add(out, span_of(lead));
    add_code(out, buffer_text(&text));
}

/* The user's function comes first, then the library's. */
static void add_finding(struct buffer *out, const struct verdict *verdict, const struct finding *finding)
{
    if (finding->function)
        add_name(out, "", finding->user_function ? finding->user_function : finding->function);
    if (finding->file) {
        CLEANUP(buffer_deinit) struct buffer position = {0};
        buffer_format(&position, "%.*s:%u", SPAN_ARGS(span_basename(span_of(finding->file))), finding->line);
        add_name(out, " at ", buffer_text(&position));
    }
    const char *under = finding->named_callers[1] ? finding->named_callers[1] : finding->named_callers[0];
    if (finding->library_function)
        add_name(out, " calling ", finding->library_function);
    else if (under)
        add_name(out, " under ", under);
    buffer_add(out, finding->function ? SPAN(" ") : SPAN("the total "));
    add_percent(out, verdict, finding->change);
    if (finding->most_in)
        add_name(out, ", most in ", finding->most_in);
}

static void add_separator(struct buffer *out, size_t start)
{
    buffer_add(out, out->size > start ? SPAN("; ") : SPAN(""));
}

static void add_details(struct buffer *out, const struct verdict *verdict)
{
    size_t start = out->size;
    for (size_t i = 0; i < verdict->budgets.count; i++) {
        const struct budget_result *budget = &verdict->budgets.items[i];
        if (!budget->exceeded)
            continue;
        add_separator(out, start);
        add_code(out, budget->pattern);
        buffer_format(out, " takes %.1f%%, over its budget of %g%%", budget->share, budget->limit);
    }
    for (size_t i = 0; i < verdict->findings.count && i < MOST_FINDINGS_LISTED; i++) {
        add_separator(out, start);
        add_finding(out, verdict, &verdict->findings.items[i]);
    }
    if (verdict->compared && verdict->kind == VERDICT_INCONCLUSIVE) {
        buffer_add(out, verdict->findings.count                          ? SPAN(" may be noise; ")
                        : verdict->resources[RESOURCE_ELAPSED].uncertain ? SPAN("the elapsed time may have grown; ")
                                                                         : SPAN("too much noise; "));
        verdict_add_effort(out, verdict);
    }
    for (enum resource resource = 0; resource < RESOURCES; resource++) {
        struct change change = verdict->resources[resource].change;
        if (verdict_mentions(verdict, resource)) {
            add_separator(out, start);
            buffer_format(out, "%s %+.1f%%", resource_kinds[resource].name, change_percent(change));
        }
    }
    const struct history_sum *sum = &verdict->history;
    if (sum->commit) {
        add_separator(out, start);
        buffer_format(out, "%+.1f%%", change_percent(sum->change));
        add_name(out, " since ", sum->commit);
    }
}

static void add_row(struct buffer *out, const struct benchmarks *benchmarks, const struct benchmark *benchmark)
{
    enum outcome outcome = outcome_of(benchmarks, benchmark);
    const char *stress = outcome == OUTCOME_REGRESSED || outcome == OUTCOME_ERROR ? "**" : "";
    buffer_add(out, SPAN("| "));
    add_code(out, benchmark->name);
    buffer_format(out, " | %s%s%s | ", stress, outcome_name(outcome), stress);
    add_total(out, benchmark, SIDE_BEFORE);
    add_total(out, benchmark, SIDE_AFTER);
    if (!benchmark->problem)
        add_percent(out, &benchmark->verdict, benchmark->verdict.total);
    buffer_add(out, SPAN(" | "));
    if (benchmark->problem)
        add_code(out, benchmark->problem);
    else if (outcome == OUTCOME_NEW || outcome == OUTCOME_MISSING)
        outcome_add_reason(out, benchmarks, benchmark);
    else
        add_details(out, &benchmark->verdict);
    buffer_add(out, SPAN(" |\n"));
}

void summary_write_markdown(const struct benchmarks *benchmarks, FILE *stream)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    buffer_add(&text, SPAN("## Profile report: "));
    outcome_add_tally(&text, benchmarks);
    buffer_add(&text,
               SPAN("\n\n| Profile | Verdict | Before | After | Change | Details |\n|---|---|--:|--:|--:|---|\n"));
    const struct benchmark *benchmark;
    for (size_t position = 0; (benchmark = outcome_next(benchmarks, &position));)
        add_row(&text, benchmarks, benchmark);
    if (benchmarks->has_baseline)
        buffer_add(&text, SPAN("\nChanges are percentages of the baseline's total.\n"));
    fputs(buffer_text(&text), stream);
}
