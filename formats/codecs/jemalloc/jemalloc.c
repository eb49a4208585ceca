/* The heap profile of jemalloc:
 *
 *     heap_v2/RATE
 *       t*: OBJECTS: BYTES [OBJECTS: BYTES]
 *       tNUMBER: OBJECTS: BYTES [OBJECTS: BYTES] [NAME]
 *     @ ADDRESS...
 *       t*: ...
 *       tNUMBER: ...
 *     MAPPED_LIBRARIES:
 *
 * The totals come first, then each stack. "t*" is the sum over all threads. What is in use comes first, and all that
 * was ever allocated stands in brackets. */
#include <math.h>
#include <stdlib.h>

#include "formats/core/map.h"
#include "formats/core/text/skipped.h"
#include "formats/core/text/words.h"
#include "formats/reading/codec.h"
#include "formats/reading/heap_record.h"
#include "formats/reading/raw_process.h"

enum {
    MOST_FRAMES = 128 /* jemalloc's default */
};

struct thread_line {
    bool is_sum;
    uint64_t number, counts[HEAP_COLUMNS];
    struct span name;
};

struct reader {
    struct raw_process process;
    uint64_t rate; /* the mean bytes between samples */
    metric_id column;
    struct map names; /* thread -> label */
    bool shows_threads;
    struct skipped_lines skipped;

    /* The stack being read. */
    ARRAY(uint64_t) addresses;
    bool in_stack;
    uint64_t sum[HEAP_COLUMNS], unclaimed[HEAP_COLUMNS];
};

static void reader_deinit(struct reader *reader)
{
    raw_process_deinit(&reader->process);
    map_deinit(&reader->names);
    free(reader->addresses.items);
}

static bool parse_header(struct span line, uint64_t *rate)
{
    line = span_trim(line);
    return span_take(&line, SPAN("heap_v2/")) && span_take_decimal(&line, rate) && !line.size;
}

static bool parse_thread(struct span rest, struct thread_line *line)
{
    *line = (struct thread_line){.is_sum = span_take(&rest, SPAN("t*"))};
    if (!(line->is_sum || (span_take(&rest, SPAN("t")) && span_take_decimal(&rest, &line->number))) ||
        !span_take(&rest, SPAN(":")) || !heap_record_take_bare_counts(&rest, line->counts))
        return false;
    line->name = rest;
    return true;
}

static enum probe_answer probe(struct span prefix, bool whole)
{
    (void)whole;
    struct thread_line totals;
    uint64_t rate;
    bool has_header = false;
    prefix = span_head(prefix, 4096);
    for (struct span line; span_take_field(&prefix, '\n', &line);) {
        if (has_header && parse_thread(span_trim(line), &totals))
            return PROBE_CERTAIN;
        has_header |= parse_header(line, &rate);
    }
    return PROBE_NO;
}

/* A block of S bytes is sampled with probability 1 - exp(-S / rate), so it stands for the inverse of that many. S is
 * the mean over all threads, so that their parts add up to the stack's whole. */
static bool estimate(const struct reader *reader, const uint64_t counts[HEAP_COLUMNS], uint64_t values[HEAP_COLUMNS])
{
    for (size_t i = 0; i < HEAP_COLUMNS; i++) {
        const uint64_t *pair = &reader->sum[i < HEAP_ALLOC_OBJECTS ? HEAP_INUSE_OBJECTS : HEAP_ALLOC_OBJECTS];
        values[i] = counts[i];
        if (reader->rate <= 1 || !pair[0] || !pair[1])
            continue;
        double whole = 0.5 + (double)counts[i] / -expm1(-(double)pair[1] / (double)pair[0] / (double)reader->rate);
        if (!(whole < 0x1p64))
            return importer_overflow(reader->process.importer);
        values[i] = (uint64_t)whole;
    }
    return true;
}

static bool add_sample(struct reader *reader, struct sample_thread thread, const uint64_t counts[HEAP_COLUMNS])
{
    struct importer *importer = reader->process.importer;
    uint64_t values[HEAP_COLUMNS];
    if (!(counts[HEAP_INUSE_OBJECTS] | counts[HEAP_INUSE_SPACE] | counts[HEAP_ALLOC_OBJECTS] |
          counts[HEAP_ALLOC_SPACE]))
        return true;
    struct sample sample = {.thread = thread,
                            .values = values,
                            .count =
                                counts[reader->column < HEAP_ALLOC_OBJECTS ? HEAP_INUSE_OBJECTS : HEAP_ALLOC_OBJECTS]};
    if (reader->shows_threads) {
        struct profile *stacks = reader->process.stacks;
        importer->scratch.size = 0;
        sink_name_root(importer->sink, &thread, &importer->scratch);
        frame_id root = profile_add_named(stacks, buffer_span(&importer->scratch), FRAME_NATIVE);
        sample.stack = profile_add_stack(stacks, ROOT_STACK, root);
    }
    for (size_t i = 0; i < reader->addresses.count; i++)
        if (!raw_process_push(&reader->process, reader->addresses.items[i]))
            return false;
    return estimate(reader, counts, values) && raw_process_count(&reader->process, sample, MOST_FRAMES);
}

/* What no thread's line accounts for still counts. */
static bool end_stack(struct reader *reader)
{
    bool added = add_sample(reader, (struct sample_thread){.name = SPAN("")}, reader->unclaimed);
    memset(reader->unclaimed, 0, sizeof reader->unclaimed);
    reader->addresses.count = 0;
    return added;
}

static bool begin_stack(struct reader *reader, struct span rest)
{
    struct importer *importer = reader->process.importer;
    if (!end_stack(reader))
        return false;
    reader->in_stack = true;
    for (struct span word; (word = take_word(&rest)).size;) {
        uint64_t address;
        if (!parse_number(word, &address))
            return error_set(importer->error, "line %ju: a stack holds something other than addresses",
                             (uintmax_t)input_line_number(importer->input));
        ARRAY_PUSH(&reader->addresses, address ? address - 1 : 0);
    }
    return true;
}

static bool take_totals(struct reader *reader, const struct thread_line *line)
{
    struct importer *importer = reader->process.importer;
    if (line->is_sum)
        return reader->column < HEAP_ALLOC_OBJECTS || line->counts[HEAP_ALLOC_OBJECTS] ||
               !line->counts[HEAP_INUSE_OBJECTS] ||
               error_set(importer->error, "holds only the blocks in use; add prof_accum:true to MALLOC_CONF");
    enum root_kind root = importer->sink->options->root;
    if (root != ROOT_NONE && (line->name.size || root >= ROOT_PID)) {
        reader->shows_threads = true;
        importer->profile->facts.root = root == ROOT_UNSTATED ? ROOT_COMM : root;
    }
    *map_slot(&reader->names, line->number) = profile_add_label(importer->profile, line->name);
    return importer_may_hold(importer, reader->names.count, "threads");
}

static bool take_counts(struct reader *reader, const struct thread_line *line)
{
    if (line->is_sum) {
        memcpy(reader->sum, line->counts, sizeof reader->sum);
        memcpy(reader->unclaimed, line->counts, sizeof reader->unclaimed);
        return true;
    }
    /* Each line is rounded by itself, so the threads' may pass the sum. */
    uint64_t counts[HEAP_COLUMNS];
    for (size_t i = 0; i < HEAP_COLUMNS; i++) {
        counts[i] = line->counts[i] < reader->unclaimed[i] ? line->counts[i] : reader->unclaimed[i];
        reader->unclaimed[i] -= counts[i];
    }
    struct span name =
        profile_label(reader->process.importer->profile, (label_id)map_get(&reader->names, line->number));
    return add_sample(reader, (struct sample_thread){.tid = (uint32_t)line->number, .name = name}, counts);
}

static bool read_records(struct reader *reader)
{
    struct importer *importer = reader->process.importer;
    bool has_header = false, read = true, ended;
    for (struct span line; read && importer_next_line(importer, &line, &ended);) {
        struct thread_line thread;
        line = span_trim(line);
        if (span_equal(line, SPAN("MAPPED_LIBRARIES:"))) {
            importer->profile->facts.complete = true;
            break;
        }
        if (!ended)
            break;
        if (!has_header && parse_header(line, &reader->rate))
            has_header = true;
        else if (has_header && span_take(&line, SPAN("@")))
            read = begin_stack(reader, line);
        else if (has_header && parse_thread(line, &thread))
            read = reader->in_stack ? take_counts(reader, &thread) : take_totals(reader, &thread);
        else if (line.size && !is_comment(line) && !span_starts_with(line, SPAN("f:"))) /* "f:" is a block's age */
            skipped_add(&reader->skipped, input_line_number(importer->input), line);
    }
    if (read && !has_header)
        return error_set(importer->error, "has no line that starts with 'heap_v2/'");
    if (read && !importer->profile->facts.complete)
        importer_warn_cut(importer, "without MAPPED_LIBRARIES, nothing says where its addresses belong");
    return read && end_stack(reader);
}

static bool read_profile(struct importer *importer)
{
    heap_record_declare_metrics(importer->sink);
    CLEANUP(reader_deinit) struct reader reader = {0};
    raw_process_init(&reader.process, importer, "jemalloc");
    reader.process.hidden_library = "libjemalloc";
    if (!sink_choose_metric(importer->sink, &reader.column, importer->error) || !read_records(&reader) ||
        !raw_process_finish(&reader.process))
        return false;
    importer_report_skipped(importer, &reader.skipped, "heap records");
    return true;
}

const struct format format_jemalloc = {
    .name = "jemalloc",
    .summary = "jemalloc's heap profile",
    .traits = FORMAT_HAS_COMMANDS | FORMAT_HAS_THREAD_IDS | FORMAT_HAS_SEVERAL_VALUES,
    .probe = probe,
    .read = read_profile,
};
