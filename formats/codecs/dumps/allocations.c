#include "formats/codecs/dumps/allocations.h"

#include "formats/core/text/words.h"

enum column {
    BYTES,
    BLOCKS, /* only memleak counts them */
    COLUMNS,
};

struct allocations_reader {
    struct dump *dump;
    bool in_stack;
    uint64_t values[COLUMNS];
    uint64_t reports;
    uint64_t most_stacks, stacks; /* of the latest report */
    bool is_abridged;             /* the report that is taken has as many stacks as it may */
};

static bool parse_weight(struct span line, uint64_t values[COLUMNS], bool *is_leak)
{
    line = without_leading_blanks(line);
    span_take(&line, SPAN("^C"));
    values[BLOCKS] = 0;
    if (!span_take_decimal(&line, &values[BYTES]))
        return false;
    *is_leak = span_take(&line, SPAN(" bytes in ")) && span_take_decimal(&line, &values[BLOCKS]);
    return span_equal(line, *is_leak ? SPAN(" allocations from stack") : SPAN(" bytes allocated at:"));
}

static bool parse_title(struct span line, uint64_t *most_stacks)
{
    line = without_leading_blanks(line);
    span_take(&line, SPAN("^C"));
    if (!span_starts_with(take_word(&line), SPAN("[")) || !span_take(&line, SPAN(" Top ")))
        return false;
    return span_take_decimal(&line, most_stacks) && span_equal(line, SPAN(" stacks with outstanding allocations:"));
}

static bool is_chatter(struct span line)
{
    static const char *const starts[] = {
        "Attaching to ", "Executing '", "^C", "addr = ", "Tracing outstanding", "using ", "tracing ", "done"};
    return line.size == 0 || is_comment(line) ||
           starts_with_any(without_leading_blanks(line), starts, COUNT_OF(starts));
}

static bool is_frame(struct span line)
{
    return line.size && is_blank(line.data[0]) && !span_starts_with(without_leading_blanks(line), SPAN("addr = "));
}

/* "[ADDRESS] SYMBOL[+0x6d] [MODULE]". The version in C numbers its frames, and may give "FILE:LINE" for the module. */
static void take_frame(struct dump *dump, struct span line)
{
    struct dump_frame frame = {0};
    struct span text = without_leading_blanks(line), rest = text, first = take_word(&rest);
    bool is_numbered = consists_of(first, is_digit) && span_starts_with(take_word(&rest), SPAN("[<"));
    if (is_numbered || (span_starts_with(first, SPAN("0x")) && rest.size))
        text = without_leading_blanks(rest);
    const char *module = span_ends_with(text, SPAN("]")) ? find_last(text, SPAN(" [")) : NULL;
    if (module) {
        frame.module = span_between(module + 2, span_end(text) - 1);
        text = span_between(text.data, module);
    }
    const char *offset = is_numbered ? find_last(text, SPAN("+0x")) : NULL;
    if (offset) {
        frame.position = span_between(offset, span_end(text));
        take_word(&frame.position);
        frame.position = without_leading_blanks(frame.position);
        text = span_between(text.data, offset);
    }
    take_offset(&text, false);
    if (!span_equal(text, SPAN(UNKNOWN_NAME)) && !span_equal(text, SPAN("<null sym>")) &&
        !span_equal(text, SPAN("stack information lost")))
        frame.symbol = text;
    dump_add_frame(dump, &frame);
}

static void end_stack(struct allocations_reader *reader)
{
    if (reader->in_stack)
        dump_put(reader->dump, (struct sample){.values = reader->values, .count = reader->values[BLOCKS]});
    reader->in_stack = false;
}

static bool declare_metrics(struct importer *importer, bool is_leak)
{
    struct sink *sink = importer->sink;
    if (sink->selector.metrics.count)
        return true;
    sink_add_metric(sink, (struct metric){.event = is_leak ? SPAN("inuse_space") : SPAN("alloc_space"),
                                          .unit.name = SPAN(UNIT_BYTES),
                                          .in_snapshots = is_leak});
    if (is_leak)
        sink_add_metric(sink, (struct metric){.event = SPAN("inuse_objects"),
                                              .unit.name = SPAN(UNIT_COUNT),
                                              .in_snapshots = true,
                                              .is_minor = true});
    return sink_choose_metric(sink, &(metric_id){0}, importer->error);
}

static bool take_line(struct allocations_reader *reader, struct span line)
{
    struct importer *importer = reader->dump->importer;
    uint64_t values[COLUMNS], wanted = importer->sink->selector.selection->snapshot;
    bool is_leak;
    if (parse_weight(line, values, &is_leak)) {
        end_stack(reader);
        memcpy(reader->values, values, sizeof values);
        reader->in_stack = true;
        reader->is_abridged |= ++reader->stacks == reader->most_stacks && (!wanted || wanted == reader->reports);
        return declare_metrics(importer, is_leak);
    }
    if (parse_title(line, &reader->most_stacks)) {
        end_stack(reader);
        reader->stacks = 0;
        if (!declare_metrics(importer, true))
            return false;
        reader->is_abridged &= !sink_begin_snapshot(importer->sink, ++reader->reports);
    } else if (span_find(line, SPAN(" bytes ")) && starts_with_huge_number(without_leading_blanks(line))) {
        return importer_overflow(importer);
    } else if (reader->in_stack && is_frame(line)) {
        take_frame(reader->dump, line);
    } else if (!is_comment(line)) {
        end_stack(reader);
        if (!is_chatter(line))
            dump_skip_line(reader->dump, line);
    }
    return true;
}

bool allocations_read(struct dump *dump)
{
    struct allocations_reader reader = {.dump = dump};
    dump->profile->facts.period = 0;
    for (struct span line; dump_next_line(dump, &line);)
        if (!take_line(&reader, line))
            return false;
    reader.in_stack &= !input_was_cut(dump->input);
    end_stack(&reader);
    if (reader.is_abridged)
        diagnostics_warn(dump->importer->diagnostics,
                         "%s: memleak printed only its %ju largest stacks, so others may be missing; its --top asks "
                         "for more",
                         input_name(dump->input), (uintmax_t)reader.most_stacks);
    return dump_finish(dump, "part of an allocation's stack");
}

bool allocations_are_in(struct span prefix)
{
    return span_find(prefix, SPAN(" bytes allocated at:")) || span_find(prefix, SPAN(" allocations from stack")) ||
           span_find(prefix, SPAN(" stacks with outstanding allocations:"));
}

enum probe_answer allocations_probe(struct span prefix)
{
    CLEANUP(buffer_deinit) struct buffer storage = {0};
    struct skipped_lines others = {0};
    bool is_evident = false, in_stack = false, is_leak;
    uint64_t values[COLUMNS];
    for (struct span rest = prefix, line; dump_take_line(&rest, &storage, &line);) {
        if (parse_weight(line, values, &is_leak) || parse_title(line, values)) {
            is_evident = in_stack = true;
        } else if (!(in_stack && is_frame(line)) && !is_chatter(line)) {
            skipped_add(&others, 0, line);
            in_stack = false;
        }
    }
    return is_evident ? probe_weigh(&others, prefix) : PROBE_NO;
}
