/* Go's dump of its goroutines: from a panic, SIGQUIT, runtime.Stack or debug=2. Each counts as one sample.
 *
 *     goroutine 18 [chan receive, 5 minutes]:
 *     main.(*Pool).work(0xc000012345, {0x4b2f00, 0x3})
 *         /src/wiki/pool.go:31 +0x4f
 *     created by main.main in goroutine 1
 *         /src/wiki/main.go:9 +0x83
 */
#include "formats/codecs/dumps/dump.h"
#include "formats/core/text/words.h"

#define ELIDED_NAME "[elided]"

enum {
    NEARLY_FULL = 90,
};

struct goroutine_reader {
    struct dump dump;
    bool in_goroutine; /* until its "created by", after which frames are other goroutines' */
    bool is_truncated, is_elided;
    struct buffer state;
    struct buffer call; /* a line that is a frame if its position follows */
};

/* Newer releases may put "gp=0xc0 m=0 mp=0x5a" before the state, and labels after it. */
static bool parse_header(struct span text, uint64_t *id, struct span *state)
{
    if (!span_take(&text, SPAN("goroutine ")) || !span_take_decimal(&text, id) || !take_suffix(&text, SPAN(":")))
        return false;
    const char *open = span_find(text, SPAN(" ["));
    if (!open || !span_find(span_between(open, span_end(text)), SPAN("]")))
        return false;
    *state = text_before(text_before(span_between(open + 2, span_end(text)), SPAN("]")), SPAN(","));
    return true;
}

static bool is_call(struct span text)
{
    return span_ends_with(text, SPAN(")")) && span_find(text, SPAN("(")) &&
           !span_find(text_before(text_before(text, SPAN("(")), SPAN("[")), SPAN(" "));
}

/* "/src/wiki/pool.go:31 +0x4f fp=0xc0 sp=0xc0 pc=0x4a" */
static bool parse_position(struct span text, struct span *position)
{
    struct span rest = *position = text_before(text_before(text, SPAN(" +0x")), SPAN(" fp=0x"));
    return take_last_while(&rest, is_digit).size && take_suffix(&rest, SPAN(":")) && rest.size;
}

/* What the runtime prints around the goroutines, such as the cause of a crash and the registers. */
static bool is_chatter(struct span text)
{
    static const char *const starts[] = {"panic: ",
                                         "fatal error: ",
                                         "[signal ",
                                         "SIG",
                                         "PC=0x",
                                         "exit status ",
                                         "created by ",
                                         "[originating from ",
                                         "runtime stack:",
                                         "runtime: ",
                                         "-----",
                                         "goroutine running on ",
                                         "...",
                                         "non-Go function",
                                         "pc=0x",
                                         "signal arrived ",
                                         "running tests:"};
    struct span position, rest = text;
    if (text.size == 0 || is_comment(text) || starts_with_any(text, starts, COUNT_OF(starts)) || is_call(text))
        return true;
    uint64_t value;
    return (parse_position(text, &position) && span_find(position, SPAN("."))) ||
           (take_word(&rest).size <= strlen("rflags") && span_find(rest, SPAN(" 0x")) && parse_number(rest, &value));
}

static void end_goroutine(struct goroutine_reader *reader)
{
    struct dump *dump = &reader->dump;
    if (reader->in_goroutine &&
        dump_put(dump, (struct sample){.state = buffer_span(&reader->state), .value = 1, .count = 1}))
        dump->profile->facts.counts[COUNT_TRUNCATED] += reader->is_truncated;
    reader->in_goroutine = reader->is_truncated = reader->is_elided = false;
}

/* Releases that do not name the creator's goroutine stop at 100 frames, and fail to say so if they hid some of those,
 * as they hide the runtime's own. */
static void take_creator(struct goroutine_reader *reader, struct span line)
{
    if (!span_find(line, SPAN(" in goroutine ")) && reader->dump.frames.count >= NEARLY_FULL && !reader->is_elided) {
        reader->is_truncated = true;
        dump_add_frame(&reader->dump, &(struct dump_frame){.symbol = SPAN(TRUNCATED_NAME)});
    }
    end_goroutine(reader);
}

static void add_call(struct goroutine_reader *reader, struct span position)
{
    struct span call = buffer_span(&reader->call);
    dump_add_frame(&reader->dump,
                   &(struct dump_frame){.symbol = span_between(call.data, find_last(call, SPAN("("))),
                                        .position = position,
                                        .kind = span_ends_with(call, SPAN("(...)")) ? FRAME_INLINED : FRAME_NATIVE});
}

static void take_line(struct goroutine_reader *reader, struct span line)
{
    struct span text = without_leading_blanks(line), state, position;
    uint64_t id;
    if (reader->call.size && parse_position(text, &position)) {
        add_call(reader, position);
        reader->call.size = 0;
        return;
    }
    reader->call.size = 0;
    if (parse_header(text, &id, &state)) {
        end_goroutine(reader);
        /* Number 0 is a thread's scheduler. */
        reader->in_goroutine = id != 0;
        reader->state.size = 0;
        buffer_add(&reader->state, state);
        dump_set_thread(&reader->dump, 0, (uint32_t)id, SPAN("goroutine"));
    } else if (reader->in_goroutine && is_call(text)) {
        buffer_add(&reader->call, text);
    } else if (reader->in_goroutine && span_ends_with(text, SPAN(" frames elided..."))) {
        /* Old releases drop the outermost frames, and newer ones the middle. */
        reader->is_elided = true;
        reader->is_truncated = span_starts_with(text, SPAN("...additional"));
        dump_add_frame(&reader->dump,
                       &(struct dump_frame){.symbol = reader->is_truncated ? SPAN(TRUNCATED_NAME) : SPAN(ELIDED_NAME)});
    } else if (span_starts_with(text, SPAN("created by "))) {
        take_creator(reader, text);
    } else if (span_starts_with(text, SPAN("[originating ")) || span_equal(text, SPAN("runtime stack:"))) {
        end_goroutine(reader);
    } else if (!is_chatter(text)) {
        dump_skip_line(&reader->dump, line);
    }
}

static bool read_goroutines(struct importer *importer)
{
    struct goroutine_reader reader = {0};
    dump_init(&reader.dump, importer, &(struct script_options){0});
    sink_add_metric(importer->sink, (struct metric){.event = SPAN("goroutine"), .unit.name = SPAN(UNIT_COUNT)});
    for (struct span line; dump_next_line(&reader.dump, &line);)
        take_line(&reader, line);
    reader.in_goroutine &= !input_was_cut(importer->input);
    end_goroutine(&reader);
    bool done = dump_finish(&reader.dump, "part of a goroutine's stack");
    dump_deinit(&reader.dump);
    buffer_deinit(&reader.state);
    buffer_deinit(&reader.call);
    return done;
}

static enum probe_answer probe(struct span prefix, bool whole)
{
    (void)whole;
    if (!span_find(prefix, SPAN("goroutine ")))
        return PROBE_NO;
    CLEANUP(buffer_deinit) struct buffer storage = {0};
    struct skipped_lines others = {0};
    bool is_evident = false, after_header = false;
    uint64_t id;
    for (struct span rest = prefix, line, state; dump_take_line(&rest, &storage, &line);) {
        struct span text = without_leading_blanks(line);
        is_evident |= after_header && is_call(text);
        after_header = parse_header(text, &id, &state) || (after_header && text.size == 0);
        if (!after_header && !is_chatter(text))
            skipped_add(&others, 0, line);
    }
    return is_evident ? probe_weigh(&others, prefix) : PROBE_NO;
}

const struct format format_goroutines = {
    .name = "goroutines",
    .summary = "Go's dump of its goroutines",
    .traits = FORMAT_KEEPS_ORDER | FORMAT_HAS_STATES | FORMAT_HAS_COMMANDS,
    .probe = probe,
    .read = read_goroutines,
};
