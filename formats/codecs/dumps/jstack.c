/* Java's thread dumps, from jstack, jcmd or SIGQUIT. Each thread that has frames counts as one sample.
 *
 *     "main" #1 prio=5 tid=0x00007fdd04001ef0 nid=0x1001 runnable
 *        java.lang.Thread.State: RUNNABLE
 *             at com.shop.Cart.total(Cart.java:31)
 */
#include <time.h>

#include "formats/codecs/dumps/dump.h"
#include "formats/core/text/words.h"

/* On SIGQUIT the JVM prints a dump amid the program's own output, however much of that there is. */
#define DUMP_HEADING "Full thread dump "

struct jstack_reader {
    struct dump dump;
    bool in_thread, has_heading;
    bool in_deadlock_report; /* which repeats stacks */
    bool has_bare_frames;    /* Thread.dump_to_file leaves out the "at" */
    struct buffer state;     /* of the thread being read */
    bool has_time;
    uint64_t time; /* of the dump being read */
};

static bool is_thread_line(struct span line, bool *has_bare_frames)
{
    line = without_leading_blanks(line);
    *has_bare_frames = span_take(&line, SPAN("#")) && take_while(&line, is_digit).size && span_take(&line, SPAN(" "));
    return (span_take(&line, SPAN("\"")) && span_find(line, SPAN("\""))) ||
           (span_starts_with(line, SPAN("Thread ")) && span_find(line, SPAN(": (state = ")));
}

/* "app//a.B.c" and "java.base@17/a.B.c" name a loader or a module first; "a.B$$Lambda/0x1f.run" does not. */
static struct span without_module(struct span method)
{
    for (const char *slash; (slash = memchr(method.data, '/', method.size));) {
        struct span after = span_between(slash + 1, span_end(method));
        if (after.size == 0 || is_digit(after.data[0]))
            break;
        method = after;
    }
    return method;
}

static bool parse_frame(struct span line, bool may_be_bare, struct dump_frame *frame)
{
    struct span rest = without_leading_blanks(line);
    bool from_agent = span_starts_with(rest, SPAN("- ")) && span_find(rest, SPAN(") @bci=")); /* jhsdb, jstack -F */
    if (from_agent)
        rest = span_after(rest, 2);
    else if (!span_take(&rest, SPAN("at ")) &&
             !(may_be_bare && rest.size < line.size && !span_starts_with(rest, SPAN("- "))))
        return false;
    struct span method = text_before(rest, SPAN("("));
    if (method.size == 0 || method.size == rest.size || !memchr(method.data, '.', method.size))
        return false;
    *frame = (struct dump_frame){.symbol = without_module(method)};
    if (!from_agent)
        frame->position = span_basename(text_before(span_after(rest, method.size + 1), SPAN(")")));
    return true;
}

static bool is_state_byte(char byte)
{
    return byte == '_' || ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z');
}

/* Other tools put the state among the words of the thread's own line. */
static void look_for_state(struct jstack_reader *reader, struct span text)
{
    reader->state.size = 0;
    for (struct span word; !reader->state.size && (word = take_word(&text)).size;) {
        take_suffix(&word, SPAN(")"));
        if (consists_of(word, is_state_byte) && word.data[0] <= 'Z' && !span_equal(word, SPAN("Thread")))
            buffer_add(&reader->state, word);
    }
}

static void end_thread(struct jstack_reader *reader)
{
    struct dump *dump = &reader->dump;
    if (dump->frames.count && !reader->in_deadlock_report)
        dump_put(dump, (struct sample){.state = buffer_span(&reader->state),
                                       .has_time = reader->has_time,
                                       .time = reader->time,
                                       .value = 1,
                                       .count = 1});
    dump_drop_stack(dump);
    reader->in_thread = false;
}

static bool is_chatter(struct span line)
{
    static const char *const starts[] = {
        "Threads class SMR", "_java_thread_list", "_to_delete_list", "0x", "}", "JNI global", "Heap", "Found "};
    if (starts_with_any(line, starts, COUNT_OF(starts)))
        return true;
    /* The process id and the date that head a dump. */
    return take_while(&line, is_digit).size && (line.size == 0 || line.data[0] == ':' || line.data[0] == '-');
}

/* "nid=0x1001", or "nid=4097" from Java 19 on. */
static uint32_t native_id(struct span text)
{
    struct span rest = text_after(text, SPAN(" nid="));
    uint64_t id;
    return parse_number(take_word(&rest), &id) ? (uint32_t)id : 0;
}

/* The "2026-03-02 10:15:01" above a dump, or the "2026-03-02T10:15:01.12Z" of Thread.dump_to_file. */
static bool parse_date(struct span line, uint64_t *time)
{
    char text[sizeof "2026-03-02 10:15:01"] = "";
    struct tm date = {0};
    if (line.size < sizeof text - 1 || (line.size >= sizeof text && !span_ends_with(line, SPAN("Z"))))
        return false;
    memcpy(text, line.data, sizeof text - 1);
    if (!strptime(text, "%F %T", &date) && !strptime(text, "%FT%T", &date))
        return false;
    *time = (uint64_t)timegm(&date) * 1000000000;
    return true;
}

static void take_line(struct jstack_reader *reader, struct span line)
{
    struct span text = without_leading_blanks(line);
    struct dump_frame frame;
    bool is_bare;
    uint64_t time;
    if (reader->in_thread && parse_frame(line, reader->has_bare_frames, &frame)) {
        dump_add_frame(&reader->dump, &frame);
    } else if (is_thread_line(line, &is_bare)) {
        end_thread(reader);
        const char *quote = find_last(line, SPAN("\""));
        reader->in_thread = true;
        reader->has_bare_frames = is_bare;
        struct span name = quote ? span_after(span_between(span_find(line, SPAN("\"")), quote), 1) : SPAN("");
        struct span details = quote ? span_between(quote, span_end(line)) : line;
        dump_set_thread(&reader->dump, 0, native_id(details), name);
        look_for_state(reader, details);
    } else if (parse_date(line, &time)) {
        end_thread(reader);
        reader->has_time = true;
        reader->time = time;
    } else if (span_take(&text, SPAN("java.lang.Thread.State:"))) {
        look_for_state(reader, text);
    } else if (span_starts_with(text, SPAN("Mounted virtual thread"))) {
        dump_drop_stack(&reader->dump);
    } else if (span_starts_with(text, SPAN("Full thread dump")) || span_starts_with(text, SPAN("Found "))) {
        end_thread(reader);
        reader->has_heading |= span_starts_with(line, SPAN(DUMP_HEADING));
        reader->in_deadlock_report = span_find(text, SPAN("Java-level deadlock"));
    } else if (!reader->in_deadlock_report && !is_chatter(text) &&
               (text.size == line.size || parse_frame(line, false, &frame))) {
        /* The program's own output, such as an exception's frames, does not belong to the thread before it. */
        if (text.size && !span_starts_with(text, SPAN("- ")) && !is_comment(line))
            end_thread(reader);
        dump_skip_line(&reader->dump, line);
    }
}

static bool read_jstack(struct importer *importer, const struct script_options *options)
{
    struct jstack_reader reader = {0};
    dump_init(&reader.dump, importer, options);
    for (struct span line; dump_next_line(&reader.dump, &line);)
        take_line(&reader, line);
    if (input_was_cut(importer->input))
        dump_drop_stack(&reader.dump);
    end_thread(&reader);
    if (reader.has_heading)
        reader.dump.skipped.bytes = 0;
    bool done = dump_finish(&reader.dump, "part of a thread dump");
    dump_deinit(&reader.dump);
    buffer_deinit(&reader.state);
    return done;
}

static bool is_method_name(struct span symbol)
{
    return !span_find(symbol, SPAN("\"")) && !span_find(symbol, SPAN(" ")) && !span_find(symbol, SPAN("="));
}

static enum probe_answer probe(struct span prefix, bool whole)
{
    (void)whole;
    CLEANUP(buffer_deinit) struct buffer storage = {0};
    struct skipped_lines others = {0};
    bool is_evident = false, in_thread = false, has_bare_frames = false, is_bare;
    for (struct span rest = prefix, line; dump_take_line(&rest, &storage, &line);) {
        struct dump_frame frame;
        if (span_starts_with(line, SPAN(DUMP_HEADING)))
            return PROBE_LIKELY;
        if (in_thread && parse_frame(line, has_bare_frames, &frame) && is_method_name(frame.symbol)) {
            is_evident = true;
        } else if (is_thread_line(line, &is_bare)) {
            in_thread = true;
            has_bare_frames = is_bare;
        } else if (line.size && !(is_evident && is_blank(line.data[0])) && !is_chatter(line) && !is_comment(line) &&
                   !span_find(line, SPAN("java.lang.Thread.State"))) {
            skipped_add(&others, 0, line);
            in_thread &= is_blank(line.data[0]);
        }
    }
    return is_evident ? probe_weigh(&others, prefix) : PROBE_NO;
}

const struct format format_jstack = {
    .name = "jstack",
    .summary = "Java thread dumps",
    .traits = FORMAT_SCRIPT_TEXT | FORMAT_KEEPS_ORDER | FORMAT_HAS_STATES | FORMAT_HAS_COMMANDS | FORMAT_HAS_TIMES,
    .probe = probe,
    .read_script = read_jstack,
};
