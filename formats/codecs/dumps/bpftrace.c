/* The maps that bpftrace prints, whose keys hold stacks. Other parts of a key become the first frames.
 *
 *     @cpu[
 *         weigh+19
 *         main+35
 *     , shop]: 4
 */
#include <stdlib.h>

#include "formats/codecs/dumps/dump.h"
#include "formats/core/text/words.h"

enum {
    LIST_BYTES = 500,
};

struct bpftrace_reader {
    struct dump dump;
    struct interner maps;
    uint32_t map; /* its id in `maps`; 0 for none */
    bool in_key;
    size_t kernel_start, kernel_end, part_start; /* in the dump's frames */
    bool ends_in_kernel_entry;
    /* Entries without a stack, of a map that may yet turn out to have stacks. */
    ARRAY(struct sample) held;
    ARRAY(bool) has_stacks; /* by map */
    struct skipped_lines key_lines;
};

static bool is_identifier_byte(char byte)
{
    return is_digit(byte) || byte == '_' || ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z');
}

/* Takes "@name[". */
static bool take_map_name(struct span *rest, struct span *name)
{
    struct span all = *rest;
    span_take(&all, SPAN("^C"));
    *name = all;
    if (!span_take(&all, SPAN("@")))
        return false;
    name->size = 1 + take_while(&all, is_identifier_byte).size;
    if (!span_take(&all, SPAN("[")))
        return false;
    *rest = all;
    return true;
}

/* Takes "]: 4" from the end. */
static bool take_count(struct span *rest, uint64_t *count)
{
    struct span all = *rest, digits = take_last_while(&all, is_digit);
    if (!take_suffix(&all, SPAN("]: ")) || !span_take_decimal(&digits, count))
        return false;
    *rest = all;
    return true;
}

static bool is_kernel_entry(struct span symbol)
{
    static const char *const starts[] = {"entry_SYSCALL", "entry_SYSENTER", "entry_INT80",      "asm_", "ret_from_",
                                         "el0",           "common_startup", "secondary_startup"};
    return starts_with_any(symbol, starts, COUNT_OF(starts));
}

/* "weigh+19", or "55d0c0a01761 weigh+19 (/usr/bin/shop)" in perf mode. */
static void take_frame(struct bpftrace_reader *reader, struct span text)
{
    struct dump_frame frame = {0};
    struct span rest = text, address = take_while(&rest, is_hex_digit);
    if (address.size >= 4 && span_take(&rest, SPAN(" ")) && (is_digit(address.data[0]) || address.size >= 8)) {
        const char *module = find_last(rest, SPAN(" (/"));
        text = module ? span_between(rest.data, module) : text_before(rest, SPAN(" (["));
    }
    take_offset(&text, true);
    frame.symbol = text;
    dump_add_frame(&reader->dump, &frame);
    reader->ends_in_kernel_entry = is_kernel_entry(text);
}

/* Ends one stack of the key, and takes the plain values that follow it. */
static void take_values(struct bpftrace_reader *reader, struct span text)
{
    if (reader->ends_in_kernel_entry && reader->part_start) {
        reader->kernel_start = reader->part_start;
        reader->kernel_end = reader->dump.frames.count;
    }
    reader->ends_in_kernel_entry = false;
    reader->part_start = reader->dump.frames.count;
    for (struct span value; span_take_field(&text, ',', &value);)
        if (span_trim(value).size)
            dump_add_root(&reader->dump, span_trim(value));
}

static void reverse(frame_id *frames, size_t count)
{
    for (size_t i = 0; i < count / 2; i++) {
        frame_id frame = frames[i];
        frames[i] = frames[count - 1 - i];
        frames[count - 1 - i] = frame;
    }
}

/* With `@[ustack, kstack]` the kernel's frames come second, though they are nearer the leaf. */
static void move_kernel_to_leaf(struct bpftrace_reader *reader)
{
    frame_id *frames = reader->dump.frames.items;
    if (reader->kernel_end <= reader->kernel_start)
        return;
    reverse(frames, reader->kernel_start);
    reverse(frames + reader->kernel_start, reader->kernel_end - reader->kernel_start);
    reverse(frames, reader->kernel_end);
}

static void end_entry(struct bpftrace_reader *reader, uint64_t count)
{
    struct sample sample = {.value = count, .count = count};
    reader->in_key = false;
    reader->has_stacks.items[reader->map] |= reader->dump.frames.count > 0;
    if (!reader->has_stacks.items[reader->map]) {
        sample.stack = dump_take_stack(&reader->dump);
        ARRAY_PUSH(&reader->held, sample);
        return;
    }
    /* Each map is an event. */
    struct metric metric = {.event = interner_text(&reader->maps, reader->map), .unit.name = SPAN(UNIT_SAMPLES)};
    sample.metric = sink_metric(reader->dump.importer->sink, metric);
    for (size_t i = 0; i < reader->held.count; i++) {
        reader->held.items[i].metric = sample.metric;
        sink_put(reader->dump.importer->sink, reader->held.items[i]);
    }
    reader->held.count = 0;
    move_kernel_to_leaf(reader);
    dump_put(&reader->dump, sample);
}

/* A key that never gets its count: the text was cut, or the map holds histograms. */
static void abandon_entry(struct bpftrace_reader *reader)
{
    if (reader->in_key)
        skipped_merge(&reader->dump.skipped, &reader->key_lines, 0);
    reader->in_key = false;
    dump_drop_stack(&reader->dump);
}

static void start_entry(struct bpftrace_reader *reader, struct span name)
{
    abandon_entry(reader);
    uint32_t map = interner_add(&reader->maps, name);
    if (map != reader->map)
        reader->held.count = 0;
    while (reader->has_stacks.count <= map)
        ARRAY_PUSH(&reader->has_stacks, false);
    reader->map = map;
    reader->in_key = true;
    reader->ends_in_kernel_entry = false;
    reader->kernel_start = reader->kernel_end = reader->part_start = 0;
    reader->key_lines = (struct skipped_lines){0};
}

/* A line of a scalar or a histogram. */
static bool is_other_map(struct span text)
{
    return span_starts_with(text, SPAN("@")) || (span_ends_with(text, SPAN("|")) && span_find(text, SPAN(" |")));
}

/* Other maps are counted in the warning, but however long they are, the text is bpftrace's. */
static void skip_line(struct bpftrace_reader *reader, struct span line)
{
    uint64_t bytes = reader->dump.skipped.bytes;
    dump_skip_line(&reader->dump, line);
    if (is_other_map(without_leading_blanks(line)))
        reader->dump.skipped.bytes = bytes;
}

static void take_line(struct bpftrace_reader *reader, struct span line)
{
    struct span rest = without_leading_blanks(line), name;
    uint64_t count;
    if (rest.size == 0 || is_comment(line))
        return;
    bool starts = take_map_name(&rest, &name);
    if (starts)
        start_entry(reader, name);
    if (!reader->in_key) {
        if (!span_starts_with(rest, SPAN("Attach")) && !span_equal(rest, SPAN("^C")))
            skip_line(reader, line);
        return;
    }
    skipped_add(&reader->key_lines, input_line_number(reader->dump.input), line);
    if (take_count(&rest, &count)) {
        take_values(reader, rest);
        end_entry(reader, count);
    } else if (span_find(rest, SPAN("]:")) && (starts || rest.data[0] == ']' || rest.data[0] == ',')) {
        dump_check_count(&reader->dump, take_last_while(&rest, is_not_blank));
        reader->key_lines.bytes = 0;
        abandon_entry(reader);
    } else if (starts || rest.data[0] == ',') {
        take_values(reader, rest);
    } else {
        take_frame(reader, rest);
    }
}

static bool finish_maps(const struct bpftrace_reader *reader)
{
    const struct importer *importer = reader->dump.importer;
    struct profile_facts *facts = &importer->profile->facts;
    metric_id chosen;
    if (!sink_choose_metric(importer->sink, &chosen, importer->error))
        return false;
    CLEANUP(buffer_deinit) struct buffer stackless = {0};
    for (uint32_t map = 1; map < reader->has_stacks.count && stackless.size < LIST_BYTES; map++)
        if (!reader->has_stacks.items[map])
            buffer_format(&stackless, "%s%.100s", stackless.size ? ", " : "", interner_text(&reader->maps, map).data);
    if (stackless.size && chosen != NO_METRIC)
        diagnostics_note(importer->diagnostics, "%s: left out the maps that have no stacks: %s",
                         input_name(importer->input), buffer_text(&stackless));
    if (strcmp(facts->event, "@") == 0)
        facts_set_event(facts, SPAN(""), SPAN(UNIT_SAMPLES));
    return true;
}

static bool read_bpftrace(struct importer *importer, const struct script_options *options)
{
    struct bpftrace_reader reader = {0};
    dump_init(&reader.dump, importer, options);
    for (struct span line; dump_next_line(&reader.dump, &line);)
        take_line(&reader, line);
    abandon_entry(&reader);
    bool done = finish_maps(&reader) && dump_finish(&reader.dump, "part of a counted stack");
    dump_deinit(&reader.dump);
    interner_deinit(&reader.maps);
    free(reader.held.items);
    free(reader.has_stacks.items);
    return done;
}

static enum probe_answer probe(struct span prefix, bool whole)
{
    (void)whole;
    if (!span_find(prefix, SPAN("]: ")))
        return PROBE_NO;
    CLEANUP(buffer_deinit) struct buffer storage = {0};
    struct skipped_lines others = {0};
    bool in_key = false, has_stack = false;
    for (struct span rest = prefix, line, name; dump_take_line(&rest, &storage, &line);) {
        uint64_t count;
        line = without_leading_blanks(line);
        if (take_map_name(&line, &name)) {
            in_key = line.size == 0 || span_ends_with(line, SPAN(","));
        } else if (in_key && take_count(&line, &count)) {
            /* Certain, since frames in perf mode look like perf's own. */
            if (others.count <= HEADING_LINES)
                return PROBE_CERTAIN;
            has_stack = true;
            in_key = false;
        } else if (!in_key && line.size && !is_comment(line) && !is_other_map(line)) {
            skipped_add(&others, 0, line);
        }
    }
    return has_stack ? probe_weigh(&others, prefix) : PROBE_NO;
}

const struct format format_bpftrace = {
    .name = "bpftrace",
    .summary = "bpftrace's maps of stacks",
    .traits = FORMAT_SCRIPT_TEXT,
    .probe = probe,
    .read_script = read_bpftrace,
};
