/* The profiles that Go writes as text, with debug=1. A title is followed by records, each with its frames:
 *
 *     goroutine profile: total 4        heap profile: 3: 96 [5: 160] @ heap/1048576        --- mutex:
 *     3 @ 0x43a7d2 0x4a1c10             3: 96 [5: 160] @ 0x43a7d2 0x4a1c10                 cycles/second=2000000000
 *     #   0x4a1c0f  main.main+0x4f  /src/wiki/main.go:9                                    sampling period=1
 *                                                                                          5200 3 @ 0x43a7d2 0x4a1c10
 */
#include "formats/codecs/dumps/dump.h"
#include "formats/core/text/words.h"
#include "formats/reading/heap_record.h"

enum {
    LEAST_DEPTH_LIMIT = 32, /* Go keeps this many frames, or 128 from 1.23 on */
    SURVEYED_BYTES = 1 << 20,
};

enum kind {
    KIND_NONE,
    KIND_COUNT,
    KIND_HEAP,
    KIND_CONTENTION,
};

enum {
    CONTENTIONS,
    DELAY,
};

struct title {
    enum kind kind;
    struct span name;
    uint64_t total; /* of the records' first numbers; contention profiles state none */
    uint64_t rate;  /* the mean bytes between a heap's samples */
};

struct go_reader {
    struct dump dump;
    struct title title;
    struct buffer first_name; /* of the first title; others must agree */
    uint64_t stated, found;
    uint64_t cycles_per_second, period;
    bool in_record;
    struct sample sample;
    uint64_t values[HEAP_COLUMNS];
    struct buffer addresses; /* as the record lists them */
    uint64_t last_address;   /* of its latest frame */
};

static bool parse_title(struct span line, struct title *title)
{
    struct span rest = without_leading_blanks(line);
    uint64_t counts[HEAP_COLUMNS], number;
    if (span_equal(rest, SPAN("--- contention:")) || span_equal(rest, SPAN("--- mutex:"))) {
        *title = (struct title){KIND_CONTENTION, SPAN("contention"), 0, 0};
        return true;
    }
    struct span name = take_word(&rest);
    if (!span_take(&rest, SPAN(" profile:")))
        return false;
    if (span_take(&rest, SPAN(" total ")) && parse_number(rest, &number))
        *title = (struct title){KIND_COUNT, name, number, 0};
    else if (heap_record_take_counts(&rest, counts) && span_take(&rest, SPAN(" heap/")) && parse_number(rest, &number))
        *title = (struct title){KIND_HEAP, name, counts[HEAP_INUSE_OBJECTS], number / 2};
    else
        return false;
    return true;
}

static bool take_title(struct go_reader *reader, const struct title *title)
{
    struct importer *importer = reader->dump.importer;
    if (reader->title.kind == KIND_NONE) {
        buffer_add(&reader->first_name, title->name);
        importer->profile->facts.period = title->kind == KIND_COUNT;
        if (title->kind == KIND_HEAP)
            heap_record_declare_metrics(importer->sink);
        else
            sink_add_metric(importer->sink,
                            (struct metric){.event = title->kind == KIND_COUNT ? title->name : SPAN("contentions"),
                                            .unit.name = SPAN(UNIT_COUNT)});
        if (title->kind == KIND_CONTENTION)
            sink_add_metric(
                importer->sink,
                (struct metric){.event = SPAN("delay"), .unit.name = SPAN(UNIT_NANOSECONDS), .is_default = true});
    } else if (title->kind != reader->title.kind || !span_equal(title->name, buffer_span(&reader->first_name))) {
        return error_set(importer->error, "a profile of another kind starts here; give fold one kind at a time");
    }
    reader->title = *title;
    reader->stated += title->total;
    reader->period = 1;
    return true;
}

/* Leaves `rest` after the '@'. */
static bool take_numbers(struct span *rest, uint64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!parse_number(take_word(rest), &numbers[i]))
            return false;
    return span_equal(take_word(rest), SPAN("@"));
}

/* Old releases write the contentions that they sampled. Newer ones write the same title, and multiply by the period. */
static bool is_scaled_already(struct span text, uint64_t period)
{
    uint64_t numbers[2];
    for (struct span line; span_take_field(&text, '\n', &line);)
        if (take_numbers(&line, numbers, 2) && numbers[1] % period)
            return false;
    return true;
}

static bool take_setting(struct go_reader *reader, struct span line)
{
    uint64_t period;
    if (span_take(&line, SPAN("cycles/second=")))
        return parse_number(line, &reader->cycles_per_second);
    if (!span_take(&line, SPAN("sampling period=")) || !parse_number(line, &period))
        return false;
    struct span records = span_head(input_peek(reader->dump.input, SURVEYED_BYTES), SURVEYED_BYTES);
    reader->period = period && !is_scaled_already(records, period) ? period : 1;
    if (reader->period < period)
        diagnostics_warn(reader->dump.importer->diagnostics,
                         "%s: every count is a multiple of the sampling period, %ju, so they are taken to include it; "
                         "from an old Go they would be that many times too low. The protobuf form leaves no doubt",
                         input_name(reader->dump.input), (uintmax_t)period);
    return true;
}

static bool parse_record(enum kind kind, struct span *line, uint64_t numbers[HEAP_COLUMNS])
{
    return kind == KIND_HEAP ? heap_record_take_counts(line, numbers)
                             : kind != KIND_NONE && take_numbers(line, numbers, kind == KIND_COUNT ? 1 : 2);
}

static bool start_record(struct go_reader *reader, const uint64_t numbers[HEAP_COLUMNS], struct span addresses)
{
    struct importer *importer = reader->dump.importer;
    reader->in_record = true;
    reader->found += reader->title.kind == KIND_CONTENTION ? 0 : numbers[0];
    reader->addresses.size = 0;
    buffer_add(&reader->addresses, addresses);
    memcpy(reader->values, numbers, sizeof reader->values);
    reader->sample = (struct sample){.values = reader->values, .count = numbers[0]};
    if (reader->title.kind == KIND_HEAP)
        return heap_record_weigh(importer, reader->title.rate, reader->values, &reader->sample);
    if (reader->title.kind == KIND_COUNT)
        return true;
    if (!reader->cycles_per_second)
        return error_set(importer->error, "no 'cycles/second=' line says how long these delays are");
    double delay = (double)numbers[0] * (double)reader->period / ((double)reader->cycles_per_second / 1e9);
    if (!(delay < 0x1p64) || __builtin_mul_overflow(numbers[1], reader->period, &reader->values[CONTENTIONS]))
        return importer_overflow(importer);
    reader->values[DELAY] = (uint64_t)delay;
    reader->sample.count = numbers[1];
    return true;
}

static void add_unnamed(struct dump *dump, uint64_t address)
{
    struct frame frame = {.address = address, .has_address = true, .lookup = LOOKUP_NAME};
    if (address)
        ARRAY_PUSH(&dump->frames, profile_add_frame(dump->profile, &frame));
}

static bool take_frame_address(struct span *line, uint64_t *address)
{
    *line = without_leading_blanks(*line);
    return span_take(line, SPAN("#")) && span_starts_with(without_leading_blanks(*line), SPAN("0x")) &&
           parse_number(take_word(line), address);
}

/* "main.newPage+0x2b   /src/wiki/page.go:14", or nothing. */
static void take_frame(struct go_reader *reader, uint64_t address, struct span rest)
{
    rest = without_leading_blanks(rest);
    struct dump_frame frame = {.symbol = text_before(rest, SPAN("+0x"))};
    rest = span_after(rest, frame.symbol.size);
    take_word(&rest);
    frame.position = without_leading_blanks(rest);
    reader->last_address = address;
    if (frame.symbol.size)
        dump_add_frame(&reader->dump, &frame);
    else
        add_unnamed(&reader->dump, address);
}

/* A whole stack ends in runtime.goexit, whose address is listed, but not its frame. */
static void end_record(struct go_reader *reader)
{
    struct dump *dump = &reader->dump;
    if (!reader->in_record)
        return;
    bool has_frames = dump->frames.count;
    size_t depth = 0;
    uint64_t address = 0;
    for (struct span rest = buffer_span(&reader->addresses); rest.size && parse_number(take_word(&rest), &address);
         depth++)
        if (!has_frames && address)
            add_unnamed(dump, address - 1);
    if (has_frames && depth >= LEAST_DEPTH_LIMIT && address == reader->last_address + 1) {
        dump_add_frame(dump, &(struct dump_frame){.symbol = SPAN(TRUNCATED_NAME)});
        dump->profile->facts.counts[COUNT_TRUNCATED] += reader->sample.count;
    }
    dump_put(dump, reader->sample);
    reader->in_record = false;
}

static bool take_line(struct go_reader *reader, struct span line)
{
    struct span frame = line, record = line;
    struct title title;
    uint64_t address, numbers[HEAP_COLUMNS] = {0};
    if (reader->in_record && take_frame_address(&frame, &address)) {
        take_frame(reader, address, frame);
    } else if (parse_record(reader->title.kind, &record, numbers)) {
        end_record(reader);
        return start_record(reader, numbers, record);
    } else if (parse_title(line, &title)) {
        end_record(reader);
        return take_title(reader, &title);
    } else if (span_find(line, SPAN(" @ 0x")) && starts_with_huge_number(line)) {
        return importer_overflow(reader->dump.importer);
    } else if (!take_setting(reader, line)) {
        dump_skip_line(&reader->dump, line);
    }
    return true;
}

static bool read_lines(struct go_reader *reader)
{
    struct importer *importer = reader->dump.importer;
    for (struct span line; dump_next_line(&reader->dump, &line);) {
        if (!take_line(reader, line))
            return error_prefix(importer->error, "line %ju", (uintmax_t)input_line_number(importer->input));
    }
    end_record(reader);
    if (reader->title.kind == KIND_NONE)
        return error_set(importer->error, "has no title such as 'goroutine profile: total 4', as Go's text must");
    if (reader->found != reader->stated)
        diagnostics_warn(importer->diagnostics, "%s: its title counts %ju, but its records %ju; it may be cut short",
                         input_name(importer->input), (uintmax_t)reader->stated, (uintmax_t)reader->found);
    importer->profile->facts.complete = reader->title.kind == KIND_HEAP && reader->found == reader->stated;
    return dump_finish(&reader->dump, "part of a record");
}

static bool read_go_profile(struct importer *importer)
{
    struct go_reader reader = {0};
    dump_init(&reader.dump, importer, &(struct script_options){0});
    bool done = read_lines(&reader);
    dump_deinit(&reader.dump);
    buffer_deinit(&reader.first_name);
    buffer_deinit(&reader.addresses);
    return done;
}

/* A heap profile without names is read as tcmalloc's, whose form it has. */
static enum probe_answer probe(struct span prefix, bool whole)
{
    (void)whole;
    CLEANUP(buffer_deinit) struct buffer storage = {0};
    struct title title;
    size_t others = 0;
    for (struct span line; others <= HEADING_LINES && dump_take_line(&prefix, &storage, &line);) {
        if (parse_title(line, &title))
            return title.kind != KIND_HEAP || heap_record_is_of_go(prefix) ? PROBE_CERTAIN : PROBE_NO;
        others += line.size && !is_comment(line);
    }
    return PROBE_NO;
}

const struct format format_go_text = {
    .name = "go-text",
    .summary = "Go's profiles as text (debug=1)",
    .traits = FORMAT_HAS_SEVERAL_VALUES,
    .probe = probe,
    .read = read_go_profile,
};
