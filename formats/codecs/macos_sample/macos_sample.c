/* The report of macOS's `sample`, which looks at every thread at a fixed interval, whether it runs or waits. A count
 * includes those of the callees, which stand further to the right:
 *
 *     Analysis of sampling tiler (pid 4120) every 1 millisecond
 *     Call graph:
 *         90 Thread_771: painter
 *         + 90 main  (in tiler) + 64  [0x102f03f10]  tiler.c:40
 *         +   70 blend  (in tiler) + 12,16  [0x102f03d0c,0x102f03d10]  tiler.c:9
 */
#include <stdlib.h>

#include "formats/core/text/words.h"
#include "formats/reading/codec.h"

#define TITLE "Analysis of sampling "

enum {
    LINES_ABOVE_TITLE = 8, /* `sample` prints its progress there */
};

struct open_node {
    size_t column;
    stack_id stack;
    uint64_t own; /* samples that no callee has had yet */
};

struct sample_reader {
    struct importer *importer;
    struct buffer command, thread_name;
    struct sample_thread thread;
    uint64_t interval; /* nanoseconds */
    bool in_graph, has_graph;
    ARRAY(struct open_node) path;
    struct skipped_lines skipped;
};

static void reader_deinit(struct sample_reader *reader)
{
    buffer_deinit(&reader->command);
    buffer_deinit(&reader->thread_name);
    free(reader->path.items);
}

/* "1 millisecond", or "10.000000 milliseconds". */
static bool parse_interval(struct span text, uint64_t *interval)
{
    uint64_t whole;
    if (!span_take_decimal(&text, &whole) || whole > UINT32_MAX)
        return false;
    struct span fraction = span_take(&text, SPAN(".")) ? take_while(&text, is_digit) : SPAN("");
    size_t decimals = span_take(&text, SPAN(" millisecond")) ? 6 : span_take(&text, SPAN(" microsecond")) ? 3 : 0;
    for (size_t i = 0; i < decimals; i++)
        whole = whole * 10 + (i < fraction.size ? (unsigned)(fraction.data[i] - '0') : 0);
    *interval = whole;
    return decimals && whole;
}

static bool take_title(struct sample_reader *reader, struct span rest)
{
    const char *every = find_last(rest, SPAN(" every ")), *pid = find_last(rest, SPAN("pid "));
    if (!every || !parse_interval(span_between(every + strlen(" every "), span_end(rest)), &reader->interval))
        return error_set(reader->importer->error, "the title does not say how often the process was sampled");
    struct span command = span_between(rest.data, pid ? pid : every);
    struct span digits = span_after(rest, command.size + strlen("pid "));
    uint64_t id;
    reader->thread.pid = span_take_decimal(&digits, &id) ? (uint32_t)id : 0;
    take_suffix(&command, SPAN(" ("));
    reader->command.size = 0;
    buffer_add(&reader->command, command);
    struct profile_facts *facts = &reader->importer->profile->facts;
    facts_set_command(facts, command);
    facts->period = !reader->has_graph || facts->period == reader->interval ? reader->interval : 0;
    return true;
}

/* "Thread_771: painter", or "Thread_771   DispatchQueue_1: com.apple.main-thread  (serial)". As on Linux, a thread
 * without a name has its command's. */
static stack_id take_thread(struct sample_reader *reader, struct span text)
{
    uint64_t id;
    bool has_id = span_take(&text, SPAN("Thread_")) && span_take_decimal(&text, &id);
    struct span name = span_take(&text, SPAN(": ")) ? text_before(text, SPAN("   DispatchQueue_")) : SPAN("");
    reader->thread_name.size = 0;
    buffer_add(&reader->thread_name, name.size ? name : buffer_span(&reader->command));
    reader->thread.tid = has_id ? (uint32_t)id : 0;
    reader->thread.name = buffer_span(&reader->thread_name);
    return sink_root(reader->importer->sink, &reader->thread);
}

static frame_id take_frame(struct importer *importer, struct span text)
{
    struct frame frame = {0};
    const char *in = find_last(text, SPAN(" (in ")), *addresses = find_last(text, SPAN(" [0x"));
    struct span symbol = span_trim(span_between(text.data, in ? in : addresses ? addresses : span_end(text)));
    struct span module = SPAN(""), file;
    if (in) {
        struct span rest = span_between(in + strlen(" (in "), span_end(text));
        module = text_before(rest, SPAN(") "));
        if (module.size == rest.size)
            take_suffix(&module, SPAN(")"));
        module.size = span_equal(module, SPAN("<unknown binary>")) ? 0 : module.size;
    }
    if (addresses) {
        struct span rest = span_between(addresses, span_end(text));
        take_word(&rest);
        if (split_position(span_trim(rest), &file, &frame.line))
            frame.file = profile_add_string(importer->profile, file);
    }
    frame.module = profile_add_module(importer->profile, module, SPAN(""));
    frame.name = span_equal(symbol, SPAN("???")) ? importer_unknown_name(importer, module)
                                                 : importer_name(importer, text_before(symbol, SPAN(" (.llvm.")));
    return profile_add_frame(importer->profile, &frame);
}

static bool close_nodes(struct sample_reader *reader, size_t column)
{
    while (reader->path.count && reader->path.items[reader->path.count - 1].column >= column) {
        const struct open_node *node = &reader->path.items[--reader->path.count];
        struct sample sample = {.stack = node->stack, .thread = reader->thread, .count = node->own};
        if (__builtin_mul_overflow(node->own, reader->interval, &sample.value))
            return importer_overflow(reader->importer);
        if (node->own && !importer_put(reader->importer, sample))
            return false;
    }
    return true;
}

static bool is_tree_mark(char byte)
{
    return is_blank(byte) || byte == '+' || byte == '!' || byte == ':' || byte == '|';
}

static bool take_node(struct sample_reader *reader, struct span line)
{
    struct importer *importer = reader->importer;
    struct span text = line;
    struct open_node node = {.column = take_while(&text, is_tree_mark).size};
    if (starts_with_huge_number(text))
        return importer_overflow(importer);
    if (!span_take_decimal(&text, &node.own) || !span_take(&text, SPAN(" "))) {
        if (text.size && !is_comment(line))
            skipped_add(&reader->skipped, input_line_number(importer->input), line);
        return true;
    }
    if (!close_nodes(reader, node.column))
        return false;
    if (reader->path.count == 0) {
        if (!span_starts_with(text, SPAN("Thread_")))
            return error_set(importer->error,
                             "this frame belongs to no thread; the text may have lost its indentation");
        node.stack = take_thread(reader, text);
    } else {
        struct open_node *caller = &reader->path.items[reader->path.count - 1];
        if (__builtin_sub_overflow(caller->own, node.own, &caller->own))
            return error_set(importer->error, "the callees have more samples than their caller; the text was changed");
        node.stack = profile_add_stack(importer->profile, caller->stack, take_frame(importer, text));
    }
    ARRAY_PUSH(&reader->path, node);
    return importer_may_descend(importer, reader->path.count);
}

static bool take_line(struct sample_reader *reader, struct span line)
{
    static const char *const after_graph[] = {"Total number in stack", "Sort by top of stack", "Binary Images:"};
    struct span text = without_leading_blanks(line);
    bool is_title = span_take(&text, SPAN(TITLE));
    if (is_title || starts_with_any(text, after_graph, COUNT_OF(after_graph))) {
        reader->in_graph = false;
        return close_nodes(reader, 0) && (!is_title || take_title(reader, text));
    }
    if (reader->in_graph)
        return take_node(reader, line);
    reader->in_graph = reader->interval && span_equal(text, SPAN("Call graph:"));
    reader->has_graph |= reader->in_graph;
    return true;
}

static bool read_report(struct importer *importer)
{
    CLEANUP(reader_deinit) struct sample_reader reader = {.importer = importer};
    sink_add_metric(importer->sink, (struct metric){.event = SPAN("wall-clock"), .unit.name = SPAN(UNIT_NANOSECONDS)});
    struct span line;
    for (bool ended; importer_next_line(importer, &line, &ended);) {
        line = without_trailing_blanks(without_byte_order_mark(line));
        if (!ended && reader.in_graph && !span_starts_with(line, SPAN("Total")))
            break;
        if (!take_line(&reader, line))
            return error_prefix(importer->error, "line %ju", (uintmax_t)input_line_number(importer->input));
    }
    if (!reader.has_graph)
        return error_set(importer->error, "has no line '" TITLE "...' and 'Call graph:', as a report of `sample` must");
    /* The last line may be a leaf, but what its callers have left belongs to callees that are missing. */
    if (reader.in_graph) {
        importer_warn_cut(importer, "the stacks after that are missing");
        if (reader.path.count && !close_nodes(&reader, reader.path.items[reader.path.count - 1].column))
            return false;
    }
    importer_report_skipped(importer, &reader.skipped, "part of the call graph");
    return true;
}

static enum probe_answer probe(struct span prefix, bool whole)
{
    (void)whole;
    struct span line;
    for (size_t i = 0; i <= LINES_ABOVE_TITLE && span_take_field(&prefix, '\n', &line); i++)
        if (span_starts_with(without_leading_blanks(line), SPAN(TITLE)) && span_find(line, SPAN(" every ")))
            return PROBE_CERTAIN;
    return PROBE_NO;
}

const struct format format_macos_sample = {
    .name = "macos-sample",
    .summary = "the report of macOS's `sample`",
    .traits = FORMAT_HAS_COMMANDS | FORMAT_HAS_THREAD_IDS,
    .probe = probe,
    .read = read_report,
};
