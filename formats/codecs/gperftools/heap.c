/* The heap profile of gperftools' tcmalloc:
 *
 *     heap profile: OBJECTS: BYTES [OBJECTS: BYTES] @ KIND[/RATE]
 *     OBJECTS: BYTES [OBJECTS: BYTES] @ ADDRESS...
 *     MAPPED_LIBRARIES:
 *
 * What is in use comes first, and all that was ever allocated stands in brackets. */
#include <math.h>

#include "formats/core/text/skipped.h"
#include "formats/core/text/words.h"
#include "formats/reading/codec.h"
#include "formats/reading/raw_process.h"

/* HeapProfileTable::kMaxStackDepth; the sampler's own limit is one less. */
enum {
    MOST_FRAMES = 32
};

enum column {
    INUSE_OBJECTS,
    INUSE_SPACE,
    ALLOC_OBJECTS,
    ALLOC_SPACE,
    COLUMNS,
};

struct heap_reader {
    struct raw_process process;
    metric_id column;
    uint64_t rate; /* the mean bytes between samples; 0 where every allocation is recorded */
    size_t most_frames;
    struct skipped_lines skipped;
};

/* Leaves `rest` after the '@'. */
static bool take_counts(struct span *rest, uint64_t counts[COLUMNS])
{
    static const char after[COLUMNS] = {':', '[', ':', ']'};
    for (size_t i = 0; i < COLUMNS; i++) {
        *rest = span_trim(*rest);
        if (!span_take_decimal(rest, &counts[i]))
            return false;
        *rest = span_trim(*rest);
        if (!span_take(rest, (struct span){&after[i], 1}))
            return false;
    }
    *rest = span_trim(*rest);
    return span_take(rest, SPAN("@"));
}

static bool parse_header(struct span line, struct span *kind)
{
    uint64_t counts[COLUMNS];
    line = span_trim(line);
    bool parsed = span_take(&line, SPAN("heap profile:")) && take_counts(&line, counts);
    *kind = span_trim(line);
    return parsed;
}

static enum probe_answer probe(struct span prefix, bool whole)
{
    (void)whole;
    struct span line, kind;
    while (span_take_field(&prefix, '\n', &line))
        if (parse_header(line, &kind))
            return PROBE_CERTAIN;
    return PROBE_NO;
}

static bool read_header(struct heap_reader *reader)
{
    struct importer *importer = reader->process.importer;
    struct span line, rate, kind = SPAN("");
    for (;;) {
        if (!input_line(importer->input, &line))
            return error_set(importer->error, "has no line that starts with 'heap profile:'");
        if (parse_header(line, &rate))
            break;
        if (span_trim(line).size && line.data[0] != '#')
            skipped_add(&reader->skipped, input_line_number(importer->input), line);
    }
    span_take_field(&rate, '/', &kind);
    /* Go and the first version of the sampler state twice their rate. */
    if (span_take_decimal(&rate, &reader->rate) && span_equal(kind, SPAN("heap")))
        reader->rate /= 2;
    reader->most_frames = span_equal(kind, SPAN("heapprofile")) ? MOST_FRAMES
                          : span_equal(kind, SPAN("heap_v2"))   ? MOST_FRAMES - 1
                                                                : SIZE_MAX;
    return true;
}

/* A block of S bytes is sampled with probability 1 - exp(-S / rate), so it stands for the inverse of that many. */
static bool estimate(const struct heap_reader *reader, uint64_t objects, uint64_t bytes, uint64_t *weight)
{
    if (reader->rate <= 1 || !objects || !bytes)
        return true;
    double whole = (double)*weight / -expm1(-(double)bytes / (double)objects / (double)reader->rate);
    if (!(whole < 0x1p64))
        return importer_overflow(reader->process.importer);
    *weight = (uint64_t)whole;
    return true;
}

static bool take_address(struct span *rest, uint64_t *address)
{
    *rest = span_trim(*rest);
    return span_take(rest, SPAN("0x")) && span_take_hex(rest, address);
}

static bool only_addresses(struct span rest)
{
    uint64_t address;
    while (span_trim(rest).size)
        if (!take_address(&rest, &address))
            return false;
    return true;
}

static bool add_record(struct heap_reader *reader, struct span line)
{
    uint64_t counts[COLUMNS], address;
    struct span rest = line;
    bool has_counts = take_counts(&rest, counts);
    if (!has_counts && span_find(rest, SPAN("] @")) && starts_with_huge_number(rest))
        return importer_overflow(reader->process.importer);
    if (!has_counts || !only_addresses(rest)) {
        skipped_add(&reader->skipped, input_line_number(reader->process.importer->input), line);
        return true;
    }
    const uint64_t *pair = &counts[reader->column < ALLOC_OBJECTS ? INUSE_OBJECTS : ALLOC_OBJECTS];
    uint64_t weight = counts[reader->column];
    if (!weight && !pair[0])
        return true;
    while (take_address(&rest, &address))
        if (!raw_process_push(&reader->process, address ? address - 1 : 0))
            return false;
    return estimate(reader, pair[0], pair[1], &weight) &&
           raw_process_count(&reader->process,
                             (struct sample){.metric = reader->column, .value = weight, .count = pair[0]},
                             reader->most_frames);
}

static bool read_records(struct heap_reader *reader)
{
    struct importer *importer = reader->process.importer;
    struct span line;
    for (bool ended; importer_next_line(importer, &line, &ended);) {
        line = span_trim(line);
        if (span_equal(line, SPAN("MAPPED_LIBRARIES:")) || span_equal(line, SPAN("--- Memory map: ---"))) {
            importer->profile->facts.complete = true;
            return true;
        }
        if (!ended)
            break;
        if (line.size && line.data[0] != '#' && !add_record(reader, line))
            return false;
    }
    diagnostics_warn(importer->diagnostics,
                     "%s: the heap profile ends without MAPPED_LIBRARIES, so it may be cut short, and nothing says "
                     "where its addresses belong",
                     input_name(importer->input));
    return true;
}

static bool read_profile(struct importer *importer)
{
    static const char *const events[COLUMNS] = {"inuse_objects", "inuse_space", "alloc_objects", "alloc_space"};
    for (enum column column = 0; column < COLUMNS; column++) {
        bool is_space = column == INUSE_SPACE || column == ALLOC_SPACE;
        sink_add_metric(importer->sink, (struct metric){.event = span_of(events[column]),
                                                        .unit.name = is_space ? SPAN(UNIT_BYTES) : SPAN(UNIT_COUNT),
                                                        .is_default = column == INUSE_SPACE});
    }
    struct heap_reader reader = {0};
    raw_process_init(&reader.process, importer);
    bool read = read_header(&reader) && sink_choose_metric(importer->sink, &reader.column, importer->error) &&
                read_records(&reader) && raw_process_finish(&reader.process);
    raw_process_deinit(&reader.process);
    if (read)
        skipped_report(&reader.skipped, importer->input, "heap records", importer->diagnostics);
    return read;
}

const struct format format_gperftools_heap = {
    .name = "gperftools-heap",
    .summary = "tcmalloc's heap profile (HEAPPROFILE)",
    .probe = probe,
    .read = read_profile,
};
