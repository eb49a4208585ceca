/* Reads the headers of a callgrind file's parts, and hands the other lines to body.c. */
#include <stdlib.h>

#include "formats/codecs/callgrind/body.h"
#include "formats/codecs/callgrind/callgrind.h"
#include "formats/core/text/skipped.h"
#include "formats/core/text/words.h"
#include "formats/exchange/note.h"
#include "formats/reading/call_estimate.h"

enum {
    MOST_EVENTS = 1024
};

struct reader {
    struct importer *importer;
    struct callgrind_body body;
    struct skipped_lines skipped;
    char *event; /* as the file spells it; NULL before the first "events:" */
    unsigned decimals;
    bool ends_with_totals; /* its writer always does so, which shows a cut */
    bool has_totals;
    uint64_t cost_at_totals;
};

static void reader_deinit(struct reader *reader)
{
    callgrind_body_deinit(&reader->body);
    free(reader->event);
}

/* Later parts are searched for the first one's event. An export of ours has one, which --event knows by its own name.
 */
static bool take_events(struct reader *reader, struct span line)
{
    struct importer *importer = reader->importer;
    struct span names[MOST_EVENTS];
    size_t count = 0;
    while (without_leading_blanks(line).size) {
        if (count == MOST_EVENTS)
            return error_set(importer->error, "names more than the limit of %d events", MOST_EVENTS);
        names[count++] = take_word(&line);
    }
    if (count == 0)
        return error_set(importer->error, "'events:' names no event");
    if (importer->style == NAMES_FINAL && importer->profile->facts.event[0])
        names[0] = span_of(importer->profile->facts.event);
    if (!reader->event) {
        struct span unit = importer->style == NAMES_FINAL ? span_of(importer->profile->facts.unit) : SPAN(UNIT_COUNT);
        for (size_t i = 0; i < count; i++)
            sink_add_metric(importer->sink, (struct metric){.event = names[i], .unit.name = unit});
        struct profile_facts noted = importer->profile->facts;
        metric_id chosen;
        if (!sink_choose_metric(importer->sink, &chosen, importer->error))
            return false;
        reader->event = memory_copy(names[chosen].data, names[chosen].size);
        if (importer->style == NAMES_FINAL)
            importer->profile->facts = noted;
    }
    size_t *column = &reader->body.cost_column;
    for (*column = 0; *column < count && !span_equal(names[*column], span_of(reader->event));)
        ++*column;
    if (*column == count)
        return error_set(importer->error, "this part has no event '%s', as the first has", reader->event);
    reader->has_totals = false;
    return true;
}

static bool take_positions(struct reader *reader, struct span line)
{
    struct callgrind_body *body = &reader->body;
    body->line_position = SIZE_MAX;
    for (body->position_count = 0; span_trim(line).size; body->position_count++) {
        if (body->position_count == CALLGRIND_POSITIONS)
            return error_set(reader->importer->error, "'positions:' names more than instr, bb and line");
        if (span_equal(take_word(&line), SPAN("line")))
            body->line_position = body->position_count;
    }
    return true;
}

static void take_totals(struct reader *reader, struct span line)
{
    uint64_t stated, found = reader->body.own_cost - reader->cost_at_totals;
    if (callgrind_body_cost(&reader->body, line, &stated) && stated != found)
        diagnostics_warn(reader->importer->diagnostics,
                         "%s: line %llu states a total of %llu, but the costs before it add up to %llu",
                         input_name(reader->importer->input),
                         (unsigned long long)input_line_number(reader->importer->input), (unsigned long long)stated,
                         (unsigned long long)found);
    reader->cost_at_totals = reader->body.own_cost;
    reader->has_totals = true;
}

static enum line_outcome take_header(struct reader *reader, struct span line)
{
    static const char *const ignored[] = {"version:", "pid:", "part:", "thread:", "desc:", "event:", "summary:"};
    struct profile_facts *facts = &reader->importer->profile->facts;
    if (span_take(&line, SPAN("events:")))
        return take_events(reader, line) ? LINE_TAKEN : LINE_FAILED;
    if (span_take(&line, SPAN("positions:")))
        return take_positions(reader, line) ? LINE_TAKEN : LINE_FAILED;
    if (span_take(&line, SPAN("totals:"))) {
        take_totals(reader, line);
    } else if (span_take(&line, SPAN("cmd:"))) {
        facts_set_command(facts, span_trim(line));
    } else if (span_take(&line, SPAN("creator:"))) {
        reader->body.has_contexts = span_starts_with(span_trim(line), SPAN("callgrind-"));
        reader->ends_with_totals = reader->body.has_contexts || span_starts_with(span_trim(line), SPAN("flamepipe"));
    } else if (reader->importer->style == NAMES_FINAL && span_take(&line, SPAN("desc: Unit:"))) {
        int exponent = metric_parse_unit(span_trim(line)).exponent;
        reader->decimals = exponent < 0 ? (unsigned)-exponent : 0;
    } else if (!starts_with_any(line, ignored, COUNT_OF(ignored))) {
        return LINE_UNKNOWN;
    }
    return LINE_TAKEN;
}

static bool take_line(struct reader *reader, struct span line)
{
    struct importer *importer = reader->importer;
    if (span_take(&line, SPAN("#"))) {
        if (!reader->event && note_parse(line, &importer->profile->facts))
            importer->style = NAMES_FINAL;
        return true;
    }
    enum line_outcome outcome = reader->event ? callgrind_body_take(&reader->body, line) : LINE_UNKNOWN;
    if (outcome == LINE_UNKNOWN)
        outcome = take_header(reader, line);
    if (outcome == LINE_UNKNOWN)
        skipped_add(&reader->skipped, input_line_number(importer->input), line);
    return outcome != LINE_FAILED ||
           error_prefix(importer->error, "line %llu", (unsigned long long)input_line_number(importer->input));
}

static bool read_lines(struct reader *reader)
{
    struct importer *importer = reader->importer;
    struct span line;
    for (bool ended; importer_next_line(importer, &line, &ended);) {
        if (!ended && reader->ends_with_totals && !span_starts_with(line, SPAN("totals:")))
            break;
        if (span_trim(line).size && !take_line(reader, span_trim(line)))
            return false;
    }
    if (!reader->event)
        return error_set(importer->error, "has no 'events:' line, as a callgrind file must");
    if (reader->ends_with_totals && !reader->has_totals)
        importer_warn_cut(importer, "the functions after that are missing");
    return true;
}

static void report(const struct reader *reader)
{
    const struct importer *importer = reader->importer;
    const struct diagnostics *diagnostics = importer->diagnostics;
    importer_report_skipped(reader->importer, &reader->skipped, "callgrind's");
    if (reader->body.negative_costs)
        diagnostics_warn(diagnostics, "%s: left out %llu negative costs", input_name(importer->input),
                         (unsigned long long)reader->body.negative_costs);
    diagnostics_note(diagnostics,
                     "%s: callgrind records calls, not stacks: these stacks are estimated from the call edges; self "
                     "costs and the total are exact",
                     input_name(importer->input));
}

bool callgrind_read(struct importer *importer)
{
    CLEANUP(reader_deinit)
    struct reader reader = {.importer = importer, .body = {.importer = importer, .position_count = 1}};
    importer->profile->facts.root = ROOT_NONE;
    if (!read_lines(&reader))
        return false;
    /* A thread or a period in which the event did not occur has a whole file without costs. */
    importer->profile->facts.complete |= reader.has_totals && reader.body.own_cost == 0;
    callgrind_body_finish(&reader.body);
    if (!call_graph_estimate(&reader.body.graph, ROOT_STACK, importer->style == NAMES_FINAL, reader.decimals, importer))
        return false;
    report(&reader);
    return true;
}
