/* heaptrack's data: one record a line, with numbers in hex. Each of the first four kinds adds a row to its own table.
 *
 *     s [LENGTH] TEXT                                a string, from 1
 *     i ADDRESS MODULE [FUNCTION [FILE LINE]]...     a place in the code, from 1
 *     t PLACE CALLER                                 a stack, from 1
 *     a SIZE STACK                                   a kind of block, from 0
 *     + BLOCK, - BLOCK                               one is allocated, or freed
 *     c MILLISECONDS                                 the clock */
#include <stdlib.h>

#include "formats/core/text/skipped.h"
#include "formats/core/text/words.h"
#include "formats/model/transform.h"
#include "formats/reading/codec.h"

enum {
    NEWEST_VERSION = 3,
    /* heaptrack unwinds 64 frames, and then drops its own. */
    MOST_FRAMES = 62,
    NANOSECONDS_PER_TICK = 1000000,
};

enum column {
    PEAK_SPACE,
    INUSE_SPACE,
    INUSE_OBJECTS,
    /* These count events, and so have times. */
    ALLOC_SPACE,
    ALLOC_OBJECTS,
    TEMPORARY_OBJECTS,
    COLUMNS,
};

struct trace {
    uint32_t place, caller, depth;
    stack_id stack; /* made on demand */
};

struct block {
    uint64_t size, allocated, live, temporary;
    uint64_t at_peak, peak_number; /* `live` as it was at that peak */
    stack_id stack;
};

struct reader {
    struct importer *importer;
    metric_id column;
    bool by_event;
    uint64_t version, clock;
    ARRAY(string_id) strings;
    struct frame_list frames;
    ARRAY(size_t) place_ends; /* in `frames`; each place's run from the innermost to the outermost */
    ARRAY(struct trace) traces;
    ARRAY(struct block) blocks;
    ARRAY(uint32_t) path;
    __uint128_t live_bytes, peak_bytes;
    uint64_t peak_number;
    uint64_t last_allocated; /* the block + 1, until the next is freed */
    uint64_t truncated;
    struct skipped_lines skipped;
};

static void reader_deinit(struct reader *reader)
{
    free(reader->strings.items);
    free(reader->frames.items);
    free(reader->place_ends.items);
    free(reader->traces.items);
    free(reader->blocks.items);
    free(reader->path.items);
}

static bool take_number(struct span *rest, uint64_t *number)
{
    *rest = without_leading_blanks(*rest);
    return span_take_hex(rest, number) && (!rest->size || is_blank(rest->data[0]));
}

static bool parse_version(struct span line, uint64_t *version)
{
    uint64_t release;
    return span_take(&line, SPAN("v ")) && take_number(&line, &release) && release > UINT16_MAX &&
           take_number(&line, version) && !span_trim(line).size;
}

static enum probe_answer probe(struct span prefix, bool whole)
{
    (void)whole;
    uint64_t version;
    bool has_version = false;
    prefix = span_head(prefix, 4096);
    for (struct span line; span_take_field(&prefix, '\n', &line);) {
        if (has_version && (span_starts_with(line, SPAN("X ")) || span_starts_with(line, SPAN("I "))))
            return PROBE_CERTAIN;
        has_version |= parse_version(line, &version);
    }
    return PROBE_NO;
}

static bool take_string(const struct reader *reader, struct span *rest, string_id *string)
{
    uint64_t index;
    if (!take_number(rest, &index) || index >= reader->strings.count)
        return false;
    *string = reader->strings.items[index];
    return true;
}

static bool add_string(struct reader *reader, struct span rest)
{
    uint64_t length = UINT64_MAX;
    if (reader->version >= 3 && !take_number(&rest, &length))
        return false;
    ARRAY_PUSH(&reader->strings, profile_add_string(reader->importer->profile, span_head(span_after(rest, 1), length)));
    return true;
}

static bool add_place(struct reader *reader, struct span rest)
{
    struct importer *importer = reader->importer;
    struct profile *profile = importer->profile;
    uint64_t address, line = 0;
    string_id path, function = 0;
    if (!take_number(&rest, &address) || !take_string(reader, &rest, &path))
        return false;
    do {
        struct frame frame = {.module =
                                  path ? profile_add_module(profile, profile_string(profile, path), SPAN("")) : 0};
        if ((rest.size && !take_string(reader, &rest, &function)) ||
            (rest.size && !(take_string(reader, &rest, &frame.file) && take_number(&rest, &line))))
            return false;
        frame.line = frame.file && line <= UINT32_MAX ? (uint32_t)line : 0;
        frame.file = frame.line ? frame.file : 0;
        frame.kind = rest.size ? FRAME_INLINED : FRAME_NATIVE;
        frame.name = function ? importer_name(importer, profile_string(profile, function))
                              : importer_unknown_name(importer, profile_string(profile, path));
        ARRAY_PUSH(&reader->frames, profile_add_frame(profile, &frame));
    } while (rest.size);
    ARRAY_PUSH(&reader->place_ends, reader->frames.count);
    return true;
}

static bool add_trace(struct reader *reader, struct span rest)
{
    uint64_t place, caller;
    if (!take_number(&rest, &place) || !take_number(&rest, &caller) || place >= reader->place_ends.count ||
        caller >= reader->traces.count || reader->traces.items[caller].depth > 16 * MOST_FRAMES)
        return false;
    struct trace trace = {(uint32_t)place, (uint32_t)caller, reader->traces.items[caller].depth + 1, ROOT_STACK};
    ARRAY_PUSH(&reader->traces, trace);
    return true;
}

static stack_id stack_of(struct reader *reader, uint32_t index)
{
    struct trace *trace = &reader->traces.items[index];
    if (trace->stack)
        return trace->stack;
    stack_id stack = ROOT_STACK;
    if (trace->depth == MOST_FRAMES) {
        stack = importer_marker(reader->importer, stack, TRUNCATED_NAME);
        reader->truncated++;
    }
    for (; index; index = reader->traces.items[index].caller)
        ARRAY_PUSH(&reader->path, reader->traces.items[index].place);
    while (reader->path.count) {
        uint32_t place = reader->path.items[--reader->path.count];
        for (size_t at = reader->place_ends.items[place]; place && at > reader->place_ends.items[place - 1]; at--)
            stack = profile_add_stack(reader->importer->profile, stack, reader->frames.items[at - 1]);
    }
    return trace->stack = stack ? stack : importer_marker(reader->importer, stack, UNKNOWN_NAME);
}

static bool add_block(struct reader *reader, struct span rest)
{
    uint64_t size, trace;
    if (!take_number(&rest, &size) || !take_number(&rest, &trace) || trace >= reader->traces.count)
        return false;
    struct block block = {.size = size, .stack = stack_of(reader, (uint32_t)trace)};
    ARRAY_PUSH(&reader->blocks, block);
    return true;
}

/* A new peak only gets a number. A block notes its count when it next changes, which is the count that it had then. */
static void note_peak(const struct reader *reader, struct block *block)
{
    if (block->peak_number != reader->peak_number)
        block->at_peak = block->live;
    block->peak_number = reader->peak_number;
}

static void put(struct reader *reader, const struct block *block)
{
    const uint64_t counts[COLUMNS] = {block->at_peak,   block->live,      block->live,
                                      block->allocated, block->allocated, block->temporary};
    uint64_t values[COLUMNS];
    for (enum column column = 0; column < COLUMNS; column++) {
        bool is_space = column == PEAK_SPACE || column == INUSE_SPACE || column == ALLOC_SPACE;
        if (__builtin_mul_overflow(counts[column], is_space ? block->size : 1, &values[column]))
            profile_fail_overflow(reader->importer->profile);
    }
    sink_put(reader->importer->sink, (struct sample){.stack = block->stack,
                                                     .has_time = reader->by_event,
                                                     .time = reader->clock * NANOSECONDS_PER_TICK,
                                                     .values = values,
                                                     .count = counts[reader->column]});
}

/* A block is temporary if nothing else is allocated or freed while it lives. */
static bool add_event(struct reader *reader, struct span rest, bool allocates)
{
    uint64_t index;
    if (!take_number(&rest, &index) || index >= reader->blocks.count)
        return false;
    struct block *block = &reader->blocks.items[index];
    if (!allocates && !block->live)
        return false;
    bool is_temporary = !allocates && reader->last_allocated == index + 1;
    reader->last_allocated = allocates ? index + 1 : 0;
    note_peak(reader, block);
    block->allocated += allocates;
    block->temporary += is_temporary;
    block->live = allocates ? block->live + 1 : block->live - 1;
    reader->live_bytes = allocates ? reader->live_bytes + block->size : reader->live_bytes - block->size;
    if (reader->live_bytes > reader->peak_bytes) {
        reader->peak_bytes = reader->live_bytes;
        reader->peak_number++;
    }
    if (reader->by_event && (allocates || is_temporary))
        put(reader, &(struct block){
                        .size = block->size, .allocated = allocates, .temporary = is_temporary, .stack = block->stack});
    return true;
}

/* False where a record that later ones depend on is damaged. */
static bool take_record(struct reader *reader, struct span line)
{
    struct span rest = span_after(line, 1);
    switch (!rest.size || is_blank(rest.data[0]) ? line.data[0] : '\0') {
    case 's':
        return add_string(reader, rest);
    case 'i':
        return add_place(reader, rest);
    case 't':
        return add_trace(reader, rest);
    case 'a':
        return add_block(reader, rest);
    case '+':
    case '-':
        return add_event(reader, rest, line.data[0] == '+');
    case 'c':
        return take_number(&rest, &reader->clock) && reader->clock < UINT64_MAX / NANOSECONDS_PER_TICK;
    case 'X':
        facts_set_command(&reader->importer->profile->facts, span_trim(rest));
        return true;
    case '#':
        reader->importer->profile->facts.complete |= span_starts_with(line, SPAN("# ips:"));
        return true;
    case 'v':
        return false;
    case 'A': /* it attached */
    case 'I': /* the machine's memory */
    case 'R': /* the resident size */
    case 'S': /* a suppression */
        return true;
    default:
        skipped_add(&reader->skipped, input_line_number(reader->importer->input), line);
        return true;
    }
}

static bool read_version(struct reader *reader)
{
    struct importer *importer = reader->importer;
    for (struct span line; input_line(importer->input, &line);) {
        if (parse_version(line, &reader->version))
            return (reader->version && reader->version <= NEWEST_VERSION) ||
                   error_set(
                       importer->error,
                       "version %ju of heaptrack's format is not read; convert it with: heaptrack_print -F OUT FILE",
                       (uintmax_t)reader->version);
        if (span_trim(line).size && !is_comment(line))
            skipped_add(&reader->skipped, input_line_number(importer->input), line);
    }
    return error_set(importer->error, "has no line with heaptrack's version");
}

static bool read_records(struct reader *reader)
{
    struct importer *importer = reader->importer;
    bool ended;
    for (struct span line; importer_next_line(importer, &line, &ended) && (ended || is_comment(line));) {
        line = without_trailing_blanks(line);
        if (span_starts_with(line, SPAN("x ")) || span_starts_with(line, SPAN("m ")))
            return error_set(importer->error, "this is heaptrack's raw data, which has no names yet; pass it through "
                                              "heaptrack_interpret, as `heaptrack --raw` said");
        if (line.size && !take_record(reader, line))
            return error_set(importer->error, "line %ju: the record is damaged, or names one that is not listed",
                             (uintmax_t)input_line_number(importer->input));
        size_t entries = reader->strings.count + reader->frames.count + reader->traces.count + reader->blocks.count;
        if (!importer_may_hold(importer, entries / 4, "strings, stacks and sizes"))
            return false;
    }
    if (!importer->profile->facts.complete)
        importer_warn_cut(importer, "blocks that were freed later count as in use");
    return true;
}

static bool choose_column(struct reader *reader)
{
    static const char *const metrics[COLUMNS][2] = {
        {"peak_space", UNIT_BYTES},  {"inuse_space", UNIT_BYTES},   {"inuse_objects", UNIT_COUNT},
        {"alloc_space", UNIT_BYTES}, {"alloc_objects", UNIT_COUNT}, {"temporary_objects", UNIT_COUNT},
    };
    struct importer *importer = reader->importer;
    reader->by_event = sink_needs_times(importer->sink);
    for (enum column column = 0; column < COLUMNS; column++)
        sink_add_metric(importer->sink,
                        (struct metric){.event = span_of(metrics[column][0]),
                                        .unit.name = span_of(metrics[column][1]),
                                        .is_default = column == (reader->by_event ? ALLOC_SPACE : PEAK_SPACE)});
    sink_set_origin(importer->sink, 0);
    if (!sink_choose_metric(importer->sink, &reader->column, importer->error))
        return false;
    return !reader->by_event ||
           (reader->column >= ALLOC_SPACE && !importer->sink->selector.selection->keeps_other_metrics) ||
           error_usage(importer->error, "only alloc_space, alloc_objects and temporary_objects have times");
}

static bool read_profile(struct importer *importer)
{
    CLEANUP(reader_deinit) struct reader reader = {.importer = importer};
    ARRAY_PUSH(&reader.strings, 0);
    ARRAY_PUSH(&reader.place_ends, 0);
    ARRAY_PUSH(&reader.traces, (struct trace){0});
    importer->profile->facts.root = ROOT_NONE;
    if (!choose_column(&reader) || !read_version(&reader) || !read_records(&reader))
        return false;
    for (size_t i = 0; !reader.by_event && i < reader.blocks.count; i++) {
        note_peak(&reader, &reader.blocks.items[i]);
        put(&reader, &reader.blocks.items[i]);
    }
    if (!importer->sink->selector.selection->has_time_range)
        importer->profile->facts.counts[COUNT_DURATION] = reader.clock * NANOSECONDS_PER_TICK;
    if (reader.truncated)
        diagnostics_warn(importer->diagnostics,
                         "%s: %ju stacks have as many frames as heaptrack keeps, and are marked " TRUNCATED_NAME,
                         input_name(importer->input), (uintmax_t)reader.truncated);
    importer_report_skipped(importer, &reader.skipped, "heaptrack's records");
    return true;
}

const struct format format_heaptrack = {
    .name = "heaptrack",
    .summary = "heaptrack's data",
    .traits = FORMAT_HAS_TIMES | FORMAT_KEEPS_ORDER | FORMAT_HAS_SEVERAL_VALUES,
    .probe = probe,
    .read = read_profile,
};
