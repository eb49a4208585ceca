/* Indented frames and then a count, as DTrace prints an aggregation and as bcc's tools imitate it.
 *
 *         libc.so.1`read+0xa                  read
 *         shop`main+0x35                      main
 *           12                                -                shop (4100)
 *                                                 12
 */
#include "formats/codecs/dumps/allocations.h"
#include "formats/core/names/name.h"
#include "formats/core/text/words.h"

enum {
    DTRACE_KEY_INDENT = 2, /* frames have 14 */
    MOST_JVM_METHODS = 256,
    SURVEYED_BYTES = 16 << 20, /* the most that a probe sees */
};

enum line_kind {
    LINE_BLANK,
    LINE_COUNT,
    LINE_FRAME,
    LINE_CHATTER,
    LINE_OTHER,
};

/* The "  0  64091    :tick-60s" that DTrace prints for a probe. */
static bool is_probe_line(struct span text)
{
    struct span cpu = take_word(&text), id = take_word(&text);
    return consists_of(cpu, is_digit) && consists_of(id, is_digit) && span_find(text, SPAN(":"));
}

static enum line_kind classify(struct span line, uint64_t *count)
{
    static const char *const chatter[] = {"CPU ", "dtrace: description", "dtrace: script", "dtrace: pid",
                                          "^C",   "Sampling at ",        "Tracing ",       "Detaching"};
    struct span text = without_leading_blanks(line), digits = text;
    if (text.size == 0)
        return LINE_BLANK;
    if (span_take_decimal(&digits, count) && digits.size == 0)
        return LINE_COUNT;
    if (is_comment(line) || is_probe_line(text))
        return LINE_CHATTER;
    if (starts_with_any(text, chatter, COUNT_OF(chatter)))
        return LINE_CHATTER;
    struct span first = take_word(&text);
    return is_blank(line.data[0]) || (span_find(first, SPAN("`")) && first.data[0] != '`') ? LINE_FRAME : LINE_OTHER;
}

static void take_dtrace_frame(struct dump *dump, struct span line)
{
    struct span text = without_leading_blanks(line);
    const char *tick = span_find(text, SPAN("`"));
    if (!tick && line.size - text.size == DTRACE_KEY_INDENT && !span_starts_with(text, SPAN("0x"))) {
        for (struct span key; text.size; text = without_leading_blanks(span_after(text, key.size))) {
            key = text_before(text, SPAN("  "));
            dump_add_root(dump, key);
        }
        return;
    }
    take_offset(&text, false);
    if (tick) {
        dump_add_frame(dump, &(struct dump_frame){.symbol = text, .prefix_size = (size_t)(tick + 1 - text.data)});
        return;
    }
    /* From a helper, as for Java or Node.js. */
    struct span methods[MOST_JVM_METHODS];
    size_t count = 0;
    do
        methods[count++] = name_take_jvm_method(&text);
    while (text.size && count < MOST_JVM_METHODS && !dump->options->drop_inlined);
    while (count--)
        dump_add_frame(dump, &(struct dump_frame){.symbol = methods[count],
                                                  .name_flags = NAME_FROM_JIT,
                                                  .kind = count ? FRAME_INLINED : FRAME_NATIVE});
}

/* Some of the tools print Python's b'...' around a name. */
static struct span without_quotes(struct span text)
{
    struct span inner = text;
    return span_take(&inner, SPAN("b'")) && take_suffix(&inner, SPAN("'")) ? inner : text;
}

/* "-    shop (4100)" from profile and offcputime; "shop [4100]" from stackcount. */
static bool parse_bcc_process(struct span text, struct span *comm, uint64_t *pid)
{
    bool dashed = span_take(&text, SPAN("- "));
    if (!take_suffix(&text, dashed ? SPAN(")") : SPAN("]")))
        return false;
    struct span digits = take_last_while(&text, is_digit);
    if (!span_take_decimal(&digits, pid) || !take_suffix(&text, dashed ? SPAN(" (") : SPAN(" [")))
        return false;
    *comm = without_quotes(span_trim(text));
    return true;
}

/* wakeuptime and offwaketime put a thread's name at each end of the frames. */
static bool take_wake_label(struct span *text)
{
    return span_take(text, SPAN("waker: ")) || span_take(text, SPAN("target: "));
}

static void take_bcc_frame(struct dump *dump, struct span line)
{
    struct span text = without_leading_blanks(line), comm, rest = text;
    uint64_t pid;
    if (parse_bcc_process(text, &comm, &pid)) {
        dump_set_thread(dump, (uint32_t)pid, 0, comm);
        dump_add_root(dump, comm.size ? comm : SPAN(UNKNOWN_NAME));
        return;
    }
    if (take_wake_label(&text)) {
        dump_add_frame(dump, &(struct dump_frame){.symbol = without_quotes(without_leading_blanks(text))});
        return;
    }
    if (span_equal(text, SPAN("--"))) /* between the kernel's frames and the user's */
        return;
    if (span_starts_with(text, SPAN("-")) && span_ends_with(text, SPAN("-"))) /* between a waker's and its target's */
        text = SPAN("--");
    struct span address = take_word(&rest);
    span_take(&address, SPAN("0x"));
    if (rest.size && address.size >= 6 && consists_of(address, is_hex_digit))
        text = without_leading_blanks(rest);
    text = without_quotes(text);
    take_offset(&text, false);
    dump_add_frame(dump, &(struct dump_frame){.symbol = text});
}

static bool read_counted(struct dump *dump, bool is_dtrace)
{
    struct skipped_lines uncounted = {0};
    uint64_t count;
    bool is_time = false;
    for (struct span line; dump_next_line(dump, &line);) {
        enum line_kind kind = classify(line, &count);
        dump_check_count(dump, without_leading_blanks(line));
        if (kind == LINE_CHATTER && span_starts_with(line, SPAN("Tracing ")) && span_find(line, SPAN(" time (us)"))) {
            is_time = true;
            sink_metric(dump->importer->sink,
                        (struct metric){.event = SPAN("off-cpu"), .unit.name = SPAN("microseconds")});
            dump->profile->facts.period = 0;
        }
        if (kind == LINE_FRAME) {
            skipped_add(&uncounted, input_line_number(dump->input), line);
            (is_dtrace ? take_dtrace_frame : take_bcc_frame)(dump, line);
        } else if (kind == LINE_COUNT && (uncounted.count || is_blank(line.data[0]))) {
            dump_put(dump, (struct sample){.value = count, .count = is_time ? 0 : count});
            uncounted = (struct skipped_lines){0};
        } else if (kind == LINE_COUNT || kind == LINE_OTHER) {
            dump_skip_line(dump, line);
        } else if (kind == LINE_BLANK ? !is_dtrace : !is_comment(line)) {
            /* DTrace has a blank line between the two stacks of one key. */
            skipped_merge(&dump->skipped, &uncounted, 0);
            uncounted = (struct skipped_lines){0};
            dump_drop_stack(dump);
        }
    }
    skipped_merge(&dump->skipped, &uncounted, 0);
    return dump_finish(dump, "part of a counted stack");
}

static bool read_dtrace(struct importer *importer, const struct script_options *options)
{
    CLEANUP(dump_deinit) struct dump dump;
    dump_init(&dump, importer, options);
    return read_counted(&dump, true);
}

static bool read_bcc(struct importer *importer, const struct script_options *options)
{
    CLEANUP(dump_deinit) struct dump dump;
    dump_init(&dump, importer, options);
    bool has_weights_above = allocations_are_in(span_head(input_peek(importer->input, SURVEYED_BYTES), SURVEYED_BYTES));
    return has_weights_above ? allocations_read(&dump) : read_counted(&dump, false);
}

struct clues {
    size_t stacks;
    struct skipped_lines others;
    bool of_dtrace, of_bcc; /* the text has what only that tool prints */
    bool has_title;
};

/* Code, JSON and YAML are indented too, and may have a number alone on a line. So may perf script's text, which pads an
 * address after a tab. */
static bool may_be_frame(struct span line)
{
    struct span text = without_leading_blanks(line), rest = text;
    if (line.data[0] == '\t' && consists_of(take_word(&rest), is_hex_digit) &&
        line.size - rest.size > sizeof(uint64_t) * 2)
        return false;
    return !strchr("\"{}]#", text.data[0]) && !strchr(",{[:\"", span_end(text)[-1]) && !span_find(text, SPAN(" = "));
}

static struct clues look_for_clues(struct span prefix)
{
    CLEANUP(buffer_deinit) struct buffer storage = {0};
    struct clues clues = {0};
    struct skipped_lines pending = {0}; /* frames that have no count yet */
    bool has_tick = false, has_process = false, is_odd = false;
    uint64_t number;
    for (struct span line, comm; dump_take_line(&prefix, &storage, &line);) {
        enum line_kind kind = classify(line, &number);
        struct span text = without_leading_blanks(line);
        if (kind == LINE_FRAME) {
            skipped_add(&pending, 0, line);
            is_odd |= !may_be_frame(line);
            has_process = parse_bcc_process(text, &comm, &number) || take_wake_label(&text);
            has_tick |= span_find(take_word(&text), SPAN("`")) != NULL;
        } else if (kind == LINE_COUNT && pending.count && (!is_odd || has_tick || has_process)) {
            clues.stacks++;
            clues.of_dtrace |= has_tick;
            clues.of_bcc |= has_process;
            pending = (struct skipped_lines){0};
        } else if (kind == LINE_CHATTER) {
            clues.has_title |= span_starts_with(text, SPAN("Tracing ")) || span_starts_with(text, SPAN("Sampling at "));
            clues.of_dtrace |= span_find(text, SPAN("FUNCTION:NAME")) != NULL;
        } else if (kind == LINE_OTHER) {
            skipped_add(&pending, 0, line);
        }
        /* DTrace has a blank line between the two stacks of one key. */
        if (kind != LINE_FRAME && kind != LINE_BLANK) {
            skipped_merge(&clues.others, &pending, 0);
            pending = (struct skipped_lines){0};
            has_tick = has_process = is_odd = false;
        }
    }
    return clues;
}

static enum probe_answer probe_dtrace(struct span prefix, bool whole)
{
    (void)whole;
    if (!span_find(prefix, SPAN("`")) && !span_find(prefix, SPAN("FUNCTION:NAME")))
        return PROBE_NO;
    struct clues clues = look_for_clues(prefix);
    return clues.stacks && clues.of_dtrace ? probe_weigh(&clues.others, prefix) : PROBE_NO;
}

static enum probe_answer probe_bcc(struct span prefix, bool whole)
{
    (void)whole;
    if (allocations_are_in(prefix))
        return allocations_probe(prefix);
    struct clues clues = look_for_clues(prefix);
    if (!clues.stacks || clues.of_dtrace)
        return PROBE_NO;
    if (clues.of_bcc || clues.has_title)
        return probe_weigh(&clues.others, prefix);
    /* Any tracer may print this form, and so may much else. */
    bool is_clean = clues.others.count <= HEADING_LINES || clues.others.bytes * 3 < prefix.size;
    return is_clean ? PROBE_WEAK : PROBE_NO;
}

const struct format format_dtrace = {
    .name = "dtrace",
    .summary = "DTrace's aggregations of stacks",
    .traits = FORMAT_SCRIPT_TEXT,
    .probe = probe_dtrace,
    .read_script = read_dtrace,
};

const struct format format_bcc = {
    .name = "bcc",
    .summary = "the stacks of bcc's profile, offcputime, stackcount, memleak and their like",
    .traits = FORMAT_SCRIPT_TEXT | FORMAT_HAS_COMMANDS | FORMAT_HAS_SNAPSHOTS,
    .probe = probe_bcc,
    .read_script = read_bcc,
};
