#include "formats/codecs/perf_script/parser.h"

#include <stdlib.h>

#include "formats/codecs/perf_script/frame_line.h"
#include "formats/core/text/words.h"

struct run {
    const struct dialect *dialect;
    struct script_frames *frames;
    struct script_batch batch; /* a copy, so that workers do not write to neighbouring memory */
    struct span text;
    const uint32_t *line_ends;
    size_t line_count, at;

    bool in_sample;
    struct batch_sample sample;
    struct known_line callee; /* the sample's latest frame; zeroed before its first */
    bool has_root;
};

void script_parser_deinit(struct script_parser *parser)
{
    script_frames_deinit(&parser->frames);
    free(parser->line_ends.items);
    free(parser->places.items);
    free(parser->guesses.items);
}

static inline struct span line_at(const struct run *run, size_t index)
{
    if (index >= run->line_count)
        return (struct span){span_end(run->text), 0};
    size_t start = index ? run->line_ends[index - 1] + 1 : 0;
    return (struct span){run->text.data + start, run->line_ends[index] - start};
}

/* A sample holds its root, which may yet be dropped, and then its frames from the leaf. */
static void close_sample(struct run *run)
{
    if (!run->in_sample)
        return;
    run->in_sample = false;
    uint32_t *frames = run->batch.frames.items;
    for (size_t low = run->sample.start + 1, high = run->batch.frames.count - 1; low < high; low++, high--) {
        uint32_t frame = frames[low];
        frames[low] = frames[high];
        frames[high] = frame;
    }
    run->sample.start += run->callee.count && (!run->has_root || run->callee.ends_stack);
    run->sample.count = (uint32_t)run->batch.frames.count - run->sample.start;
    ARRAY_PUSH(&run->batch.samples, run->sample);
}

static uint32_t id_of(struct span digits)
{
    uint64_t id;
    return span_take_decimal(&digits, &id) ? (uint32_t)id : 0;
}

static void open_sample(struct run *run, const struct header_line *header)
{
    enum root_kind wanted = run->frames->root;
    uint32_t root = script_frames_root(run->frames, &run->batch, header);
    run->in_sample = true;
    run->has_root =
        wanted >= ROOT_PID || (wanted != ROOT_NONE && ((header->fields | run->dialect->hints.shape) & FIELD_COMM));
    run->callee = (struct known_line){0};
    run->sample = (struct batch_sample){.start = (uint32_t)run->batch.frames.count,
                                        .period = header->period,
                                        .time = header->time,
                                        .event = header->event,
                                        .fields = header->fields,
                                        .thread = {id_of(header->pid), id_of(header->tid), header->comm}};
    ARRAY_PUSH(&run->batch.frames, root);
}

static inline __attribute__((always_inline)) void add_frames(struct run *run, struct known_line line)
{
    if (run->callee.ends_stack)
        return;
    /* perf also calls a function inlined when its debug name is not its symbol; then no frame shares its address. */
    bool is_expanded = run->callee.is_inlined && run->callee.address == line.address;
    if (is_expanded && run->frames->options->drop_inlined)
        run->batch.frames.count -= run->callee.count;
    uint32_t first = line.first;
    if (line.has_variants)
        first += is_expanded ? VARIANT_EXPANDED : run->callee.count && !run->callee.is_kernel ? VARIANT_CALLER : 0;
    for (uint32_t i = line.count; i > 0; i--)
        ARRAY_PUSH(&run->batch.frames, first + i - 1);
    run->callee = line;
}

static bool is_source(const struct run *run, struct span line)
{
    if (!frame_line_is_source(line))
        return false;
    struct header_line header;
    header_line_parse(line, run->dialect->hints, &header);
    return !(header.fields & FIELD_TIME) && !frame_line_in_payload(header.payload).size;
}

/* `text` is on the current line. Takes its source line too. */
static bool take_frame(struct run *run, struct span text)
{
    struct span next = line_at(run, run->at + 1);
    bool has_source = next.size && next.data[0] == ' ' && is_source(run, next);
    if (has_source && span_end(without_trailing_blanks(line_at(run, run->at))) <= span_end(text))
        text = span_between(text.data, span_end(next));
    struct known_line line = script_frames_of(run->frames, &run->batch, text);
    if (line.count == 0)
        return false;
    add_frames(run, line);
    run->at += has_source;
    return true;
}

/* Most of the text: frames that have been seen before, start with a tab, and have no source line. */
static void take_known_frames(struct run *run, const struct text_place *places, const uint32_t *guesses)
{
    size_t at = run->at;
    for (; at + 1 < run->line_count && guesses[at]; at++) {
        struct known_line known = script_frames_by_id(run->frames, guesses[at]);
        if (known.count == 0 || run->text.data[places[at].start] != '\t' || run->text.data[places[at + 1].start] == ' ')
            break;
        add_frames(run, known);
    }
    run->at = at;
}

static void count_lost(struct run *run, struct span record)
{
    struct span name = take_word(&record);
    uint64_t lost;
    if (!span_equal(name, SPAN("PERF_RECORD_LOST")) || !span_equal(take_word(&record), SPAN("lost")))
        return;
    record = without_leading_blanks(record);
    if (span_take_decimal(&record, &lost) && lost <= UINT32_MAX)
        run->batch.lost += lost;
}

static void take_record(struct run *run, const struct header_line *header, struct span next)
{
    close_sample(run);
    if (header->fields & FIELD_SIDE_BAND) {
        count_lost(run, header->payload);
        return;
    }
    open_sample(run, header);
    /* Before a call chain, what looks like a frame is the address of some data. */
    if (header->payload.size == 0 || (span_starts_with(next, SPAN("\t")) && dialect_is_frame(run->dialect, next)))
        return;
    struct span frame = frame_line_in_payload(header->payload);
    if (frame.size && take_frame(run, frame))
        close_sample(run);
}

static void take_other_line(struct run *run, struct span line)
{
    struct span next = line_at(run, run->at + 1);
    line = without_byte_order_mark(line);
    struct header_line header;
    bool has_frames = run->in_sample && run->callee.count;
    if (without_leading_blanks(line).size == 0) {
        /* Two spaces are an empty source line. A payload may end in a line break of its own. */
        if (has_frames && !(span_starts_with(line, SPAN("  ")) && span_starts_with(next, SPAN("\t"))))
            close_sample(run);
    } else if (line.data[0] != '\t' && dialect_opens_record(run->dialect, line, next, has_frames, &header)) {
        take_record(run, &header, next);
    } else if ((run->in_sample || run->dialect->headerless) && dialect_is_frame(run->dialect, line)) {
        if (!run->in_sample)
            open_sample(run, &(struct header_line){0});
        take_frame(run, line);
    } else if (frame_line_is_trailer(line) ||
               (has_frames && line.data[0] == ' ' && !span_starts_with(next, SPAN("\t")) &&
                !dialect_is_frame(run->dialect, next))) {
        if (has_frames)
            close_sample(run);
    } else if (line.data[0] != '#') {
        skipped_add(&run->batch.skipped, run->at + 1, line);
    }
}

/* Text that was cut at a line's end cannot be told from whole text, but perf ends every line. */
static bool is_cut_short(const struct run *run, struct span last)
{
    struct frame_line frame;
    if (last.size == 0 || last.data[0] == '#' || frame_line_is_trailer(last))
        return false;
    if (without_leading_blanks(last).size == 0)
        return last.data[0] == '\t';
    if (frame_line_is_source(last))
        return false;
    struct header_line header;
    header_line_parse(last, run->dialect->hints, &header);
    bool is_chain = run->in_sample && (last.data[0] == '\t' || dialect_is_frame(run->dialect, last));
    if (!frame_line_parse(is_chain ? last : frame_line_in_payload(header.payload), &frame))
        return is_chain || ((run->dialect->has_chains || run->dialect->has_modules) && (header.fields & FIELD_TIME));
    return run->dialect->has_modules && !frame.has_brackets;
}

static void take_last_line(struct run *run, struct span line)
{
    run->batch.was_cut = is_cut_short(run, line);
    if (!run->batch.was_cut)
        take_other_line(run, line);
    else if (line.data[0] == '\t' || dialect_is_frame(run->dialect, line))
        run->in_sample = false;
}

static void guess_lines(struct script_parser *parser, struct span text)
{
    const uint32_t *ends = parser->line_ends.items;
    size_t count = parser->line_ends.count;
    struct text_place *places = ARRAY_RESERVE(&parser->places, count);
    for (uint32_t i = 0, start = 0; i < count; start = ends[i++] + 1)
        places[i] = (struct text_place){start, ends[i] - start};
    text_cache_guess(&parser->frames.lines, scan_best_method(), text.data, places, count,
                     ARRAY_RESERVE(&parser->guesses, count));
}

void script_parser_run(struct script_parser *parser, const struct chunk *chunk, struct script_batch *batch)
{
    script_frames_start_batch(&parser->frames, batch, parser->cache_budget);
    scan_for_byte(scan_best_method(), chunk->text, '\n', &parser->line_ends);
    struct run run = {.dialect = parser->dialect,
                      .frames = &parser->frames,
                      .batch = *batch,
                      .text = chunk->text,
                      .line_ends = parser->line_ends.items,
                      .line_count = parser->line_ends.count};
    guess_lines(parser, chunk->text);
    for (; run.at + 1 < run.line_count; run.at++) {
        if (run.in_sample)
            take_known_frames(&run, parser->places.items, parser->guesses.items);
        if (run.at + 1 == run.line_count)
            break;
        struct span line = line_at(&run, run.at);
        if (!(line.data[0] == '\t' && run.in_sample && take_frame(&run, line)))
            take_other_line(&run, line);
    }
    if (run.at < run.line_count)
        take_last_line(&run, line_at(&run, run.at));
    close_sample(&run);
    run.batch.lines = run.line_count - 1;
    *batch = run.batch;
}
