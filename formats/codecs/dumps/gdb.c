/* Backtraces as gdb prints them, and so pstack and gstack; and those of eu-stack. Each counts as one sample.
 *
 *     #1  0x00005555555551d5 in settle (note=0x5555 "paid") at till.c:11
 *     #1  0x00005555555551d5 settle - /usr/bin/till
 */
#include <inttypes.h>

#include "formats/codecs/dumps/dump.h"
#include "formats/core/text/words.h"

enum {
    LOCALS_INDENT = 8, /* of `bt full`; a wrapped line has less */
    LONGEST_ARGUMENT_NAME = 256,
};

struct gdb_reader {
    struct dump dump;
    struct buffer frame; /* the latest frame's line, with those that it was wrapped into */
    uint64_t number;     /* of that frame */
    bool in_stack, after_thread_line, after_core_line;
    uint64_t unfinished;
};

static bool is_name_byte(char byte)
{
    return is_not_blank(byte) && !strchr("=()<>,*&", byte);
}

/* The " (" of the arguments' values. A name may hold others, as in "std::function<void (int)>::operator()". */
static const char *find_arguments(struct span text)
{
    for (const char *at; (at = span_find(text, SPAN(" (")));) {
        text = span_between(at + 2, span_end(text));
        struct span rest = without_leading_blanks(span_head(text, LONGEST_ARGUMENT_NAME));
        if (rest.size == 0 || span_starts_with(rest, SPAN("...)")))
            return at;
        if (span_take(&rest, SPAN(")"))) {
            if (rest.size == 0 || span_starts_with(rest, SPAN(" at ")) || span_starts_with(rest, SPAN(" from ")))
                return at;
        } else if ((take_while(&rest, is_name_byte).size && span_starts_with(rest, SPAN("="))) ||
                   span_starts_with(rest, SPAN("<error reading"))) {
            return at;
        }
    }
    return NULL;
}

static struct span after_last(struct span text, struct span mark)
{
    const char *at = find_last(text, mark);
    return at ? span_between(at + mark.size, span_end(text)) : SPAN("");
}

/* "- 1 name - /lib/libc.so.6", where -a and -m add the first part and the last. */
static void parse_elfutils_frame(struct span rest, struct dump_frame *frame)
{
    if (span_starts_with(rest, SPAN(" - 1 ")) || span_equal(rest, SPAN(" - 1")))
        rest = span_after(rest, strlen(" - 1"));
    frame->module = after_last(rest, SPAN(" - "));
    if (span_ends_with(frame->module, SPAN(")")) || span_find(frame->module, SPAN(">")))
        frame->module.size = 0;
    rest.size -= frame->module.size ? frame->module.size + strlen(" - ") : 0;
    frame->symbol = without_leading_blanks(rest);
}

/* `rest` follows the frame's number. */
static void parse_frame(struct span rest, struct dump_frame *frame)
{
    rest = without_leading_blanks(rest);
    if (span_take(&rest, SPAN("0x"))) {
        frame->address = take_while(&rest, is_hex_digit);
        while (frame->address.size > 1 && frame->address.data[0] == '0')
            frame->address = span_after(frame->address, 1);
        span_take(&rest, SPAN(" [PAC]"));
        if (!span_take(&rest, SPAN(" in "))) {
            parse_elfutils_frame(rest, frame);
            return;
        }
    }
    const char *arguments = find_arguments(rest);
    frame->symbol = arguments ? span_between(rest.data, arguments) : rest;
    rest = span_after(rest, frame->symbol.size);
    frame->module = after_last(rest, SPAN(") from "));
    frame->position = after_last(rest, SPAN(") at "));
    if (span_equal(frame->symbol, SPAN("??")))
        frame->symbol.size = 0;
}

static bool take_frame_number(struct span *line, uint64_t *number)
{
    struct span rest = without_leading_blanks(*line);
    if (!span_take(&rest, SPAN("#")) || !span_take_decimal(&rest, number) || !span_starts_with(rest, SPAN(" ")))
        return false;
    struct span text = without_leading_blanks(rest);
    /* Sanitizers print indented lines of nearly this form, with no arguments. */
    if (!find_arguments(rest) && !span_starts_with(text, SPAN("<")) &&
        (is_blank(line->data[0]) ||
         !(span_starts_with(text, SPAN("0x")) || span_starts_with(rest, SPAN("  ")) || *number > 9)))
        return false;
    *line = rest;
    return true;
}

static struct span without_prompts(struct span line, bool *had_prompt)
{
    *had_prompt = false;
    while (span_take(&line, SPAN("(gdb) ")) || span_take(&line, SPAN("(gdb)")))
        *had_prompt = true;
    if (span_starts_with(line, SPAN("--Type <RET>")) || span_starts_with(line, SPAN("---Type <return>"))) {
        line = text_after(span_after(line, 3), SPAN("--"));
        span_take(&line, SPAN("-"));
        span_take(&line, SPAN("c"));
    }
    return line;
}

static bool is_thread_line(struct span line)
{
    line = without_leading_blanks(line);
    return (span_take(&line, SPAN("Thread ")) || span_take(&line, SPAN("TID "))) && take_while(&line, is_digit).size &&
           span_ends_with(line, SPAN(":"));
}

/* 'Thread 2 (Thread 0x7f31 (LWP 4101) "pool"):', 'Thread 1 (process 4100):', or eu-stack's "TID 4101:". */
static void take_thread(struct dump *dump, struct span line)
{
    static const char *const marks[] = {"LWP ", "TID ", "(process "};
    const char *open = span_find(line, SPAN("\"")), *close = find_last(line, SPAN("\""));
    struct span ids = open ? span_between(line.data, open) : line;
    uint64_t tid = 0;
    for (size_t i = 0; i < COUNT_OF(marks) && !tid; i++) {
        struct span rest = text_after(ids, span_of(marks[i]));
        span_take_decimal(&rest, &tid);
    }
    dump_set_thread(dump, 0, (uint32_t)tid, open < close ? span_between(open + 1, close) : SPAN(""));
}

/* "rip    0x401136    0x401136 <main+4>" of `info registers`, or "* 1    Thread 0x7f..." of `info threads`. */
static bool is_table_row(struct span line)
{
    span_take(&line, SPAN("* "));
    struct span first = take_word(&line);
    if (!span_starts_with(line, SPAN("  ")))
        return false;
    static const char *const threads[] = {"Thread ", "LWP ", "process "};
    line = without_leading_blanks(line);
    return consists_of(first, is_digit) ? starts_with_any(line, threads, COUNT_OF(threads))
                                        : span_starts_with(line, SPAN("0x")) || span_starts_with(line, SPAN("{"));
}

/* The banner that gdb starts with, and the advice that it gives. */
static bool is_greeting(struct span line)
{
    static const char *const starts[] = {
        "GNU gdb ",
        "Copyright (C) ",
        "License GPL",
        "This is free software",
        "There is NO WARRANTY",
        "Type \"",
        "This GDB was ",
        "For bug report",
        "Find the GDB manual",
        "For help, type",
        "<http",
        "and \"show warr",
        "This GDB supp",
        "Enable debuginfod",
        "Debuginfod has been",
        "To make this set",
        "A debugging sess",
        "Inferior ",
        "Quit anyway",
        "Id   Target Id",
    };
    return starts_with_any(without_leading_blanks(line), starts, COUNT_OF(starts));
}

/* What gdb says between backtraces. */
static bool is_chatter(struct span line)
{
    static const char *const starts[] = {
        "[",
        "0x",
        "PID ",
        "Thread ",
        "Using host ",
        "Reading symbols ",
        "Loaded symbols ",
        "Attaching to ",
        "Detaching ",
        "warning: ",
        "No locals",
        "No symbol table",
        "Breakpoint ",
        "Continuing",
        "Starting program",
        "Program ",
        "Download",
        "Missing separate debug",
        "(No debugging symbols",
        "Core was ",
        "    at ",
        "   from ",
    };
    if (starts_with_any(line, starts, COUNT_OF(starts)) || is_greeting(line) || is_table_row(line) ||
        find_arguments(line))
        return true;
    return take_while(&line, is_digit).size && span_starts_with(line, SPAN("\t"));
}

static void end_frame(struct gdb_reader *reader)
{
    if (reader->frame.size == 0)
        return;
    struct dump_frame frame = {0};
    parse_frame(buffer_span(&reader->frame), &frame);
    dump_add_frame(&reader->dump, &frame);
    reader->frame.size = 0;
}

/* Returns whether there was a stack, and the sink took it. */
static bool end_stack(struct gdb_reader *reader)
{
    end_frame(reader);
    bool is_taken = reader->in_stack && dump_put(&reader->dump, (struct sample){.value = 1, .count = 1});
    reader->in_stack = false;
    return is_taken;
}

/* False for a frame that is shown alone, as by `up`. */
static bool take_frame(struct gdb_reader *reader, uint64_t number, struct span rest)
{
    end_frame(reader);
    if (number <= reader->number)
        end_stack(reader);
    /* On opening a core file, gdb shows where the program was. */
    bool is_announcement = reader->after_core_line;
    bool belongs = reader->in_stack || number == 0 || reader->after_thread_line;
    reader->after_core_line = reader->after_thread_line = false;
    if (belongs && !is_announcement) {
        reader->in_stack = true;
        reader->number = number;
        buffer_add(&reader->frame, rest);
    }
    return belongs;
}

static void take_indented_line(struct gdb_reader *reader, struct span line)
{
    struct span text = without_leading_blanks(line);
    bool is_wrapped =
        line.size - text.size < LOCALS_INDENT && find_arguments(span_head(buffer_span(&reader->frame), 1 << 16));
    if (reader->frame.size && (is_wrapped || span_starts_with(text, SPAN("("))) && reader->frame.size < 1 << 20) {
        buffer_add_byte(&reader->frame, ' ');
        buffer_add(&reader->frame, text);
    } else {
        end_frame(reader);
    }
}

static void take_line(struct gdb_reader *reader, struct span line)
{
    bool had_prompt;
    uint64_t number;
    struct span rest = without_prompts(line, &had_prompt);
    if (had_prompt)
        end_stack(reader);
    if (take_frame_number(&rest, &number)) {
        if (!take_frame(reader, number, rest))
            dump_skip_line(&reader->dump, line);
    } else if (is_thread_line(rest)) {
        end_stack(reader);
        take_thread(&reader->dump, rest);
        reader->after_thread_line = true;
        reader->after_core_line = false;
    } else if (rest.size && is_blank(rest.data[0]) && reader->in_stack) {
        take_indented_line(reader, rest);
    } else if (span_starts_with(rest, SPAN("(More stack frames")) ||
               span_starts_with(rest, SPAN("Backtrace stopped"))) {
        reader->unfinished += end_stack(reader);
    } else if (rest.size && !had_prompt) {
        end_frame(reader);
        reader->after_core_line |= span_starts_with(rest, SPAN("Core was generated by"));
        if (!is_chatter(rest))
            dump_skip_line(&reader->dump, line);
    }
}

static bool read_gdb(struct importer *importer, const struct script_options *options)
{
    struct gdb_reader reader = {0};
    dump_init(&reader.dump, importer, options);
    for (struct span line; dump_next_line(&reader.dump, &line);)
        take_line(&reader, line);
    reader.in_stack &= !input_was_cut(importer->input);
    end_stack(&reader);
    importer->profile->facts.counts[COUNT_TRUNCATED] = reader.unfinished;
    if (reader.unfinished)
        diagnostics_warn(importer->diagnostics,
                         "%s: gdb stopped short of the root in %" PRIu64 " of %" PRIu64 " stacks",
                         input_name(importer->input), reader.unfinished, profile_total_weight(importer->profile));
    bool done = dump_finish(&reader.dump, "part of a backtrace");
    dump_deinit(&reader.dump);
    buffer_deinit(&reader.frame);
    return done;
}

static enum probe_answer probe(struct span prefix, bool whole)
{
    (void)whole;
    if (!span_find(prefix, SPAN("#0 ")) && !span_find(prefix, SPAN("#1 ")))
        return PROBE_NO;
    CLEANUP(buffer_deinit) struct buffer storage = {0};
    struct skipped_lines others = {0};
    bool has_frame = false, in_stack = false;
    for (struct span rest = prefix, line; dump_take_line(&rest, &storage, &line);) {
        bool had_prompt;
        uint64_t number;
        line = without_prompts(line, &had_prompt);
        if (take_frame_number(&line, &number)) {
            has_frame |= span_starts_with(without_leading_blanks(line), SPAN("0x")) || find_arguments(line);
            in_stack = true;
        } else if (line.size && !had_prompt && !(in_stack && is_blank(line.data[0])) && !is_thread_line(line) &&
                   !is_chatter(line) && !is_comment(line)) {
            skipped_add(&others, 0, line);
            in_stack = false;
        }
    }
    return has_frame ? probe_weigh(&others, prefix) : PROBE_NO;
}

const struct format format_gdb = {
    .name = "gdb",
    .summary = "backtraces of gdb, pstack and eu-stack",
    .traits = FORMAT_SCRIPT_TEXT | FORMAT_KEEPS_ORDER | FORMAT_HAS_COMMANDS,
    .probe = probe,
    .read_script = read_gdb,
};
