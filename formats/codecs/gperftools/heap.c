/* The heap profile of gperftools' tcmalloc:
 *
 *     heap profile: OBJECTS: BYTES [OBJECTS: BYTES] @ KIND[/RATE]
 *     OBJECTS: BYTES [OBJECTS: BYTES] @ ADDRESS...
 *     MAPPED_LIBRARIES:
 */
#include "formats/core/text/skipped.h"
#include "formats/core/text/words.h"
#include "formats/reading/codec.h"
#include "formats/reading/heap_record.h"
#include "formats/reading/raw_process.h"

/* HeapProfileTable::kMaxStackDepth; the sampler's own limit is one less. */
enum {
    MOST_FRAMES = 32
};

struct heap_reader {
    struct raw_process process;
    uint64_t rate; /* the mean bytes between samples; 0 where every allocation is recorded */
    size_t most_frames;
    struct skipped_lines skipped;
};

static bool parse_header(struct span line, struct span *kind)
{
    uint64_t counts[HEAP_COLUMNS];
    line = span_trim(line);
    bool parsed = span_take(&line, SPAN("heap profile:")) && heap_record_take_counts(&line, counts);
    *kind = span_trim(line);
    return parsed;
}

/* Go writes the same records, at "heap/RATE", and is told by the names that follow them. */
static enum probe_answer probe(struct span prefix, bool whole)
{
    (void)whole;
    size_t others = 0;
    for (struct span line, kind; others <= HEADING_LINES && span_take_field(&prefix, '\n', &line);) {
        if (!parse_header(line, &kind))
            others += span_trim(line).size && line.data[0] != '#';
        else if (span_starts_with(kind, SPAN("heap_")) || span_equal(kind, SPAN("heapprofile")))
            return PROBE_CERTAIN;
        else
            return heap_record_is_of_go(prefix) ? PROBE_NO : PROBE_LIKELY;
    }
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
    uint64_t counts[HEAP_COLUMNS], address;
    struct span rest = line;
    bool has_counts = heap_record_take_counts(&rest, counts);
    if (!has_counts && span_find(rest, SPAN("] @")) && starts_with_huge_number(rest))
        return importer_overflow(reader->process.importer);
    if (!has_counts || !only_addresses(rest)) {
        skipped_add(&reader->skipped, input_line_number(reader->process.importer->input), line);
        return true;
    }
    struct sample sample = {0};
    if (!heap_record_weigh(reader->process.importer, reader->rate, counts, &sample))
        return false;
    while (take_address(&rest, &address))
        if (!raw_process_push(&reader->process, address ? address - 1 : 0))
            return false;
    return raw_process_count(&reader->process, sample, reader->most_frames);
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
    heap_record_declare_metrics(importer->sink);
    struct heap_reader reader = {0};
    raw_process_init(&reader.process, importer, "gperftools");
    bool read = read_header(&reader) && read_records(&reader) && raw_process_finish(&reader.process);
    raw_process_deinit(&reader.process);
    if (read)
        importer_report_skipped(importer, &reader.skipped, "heap records");
    return read;
}

const struct format format_gperftools_heap = {
    .name = "gperftools-heap",
    .summary = "tcmalloc's heap profile (HEAPPROFILE)",
    .traits = FORMAT_HAS_SEVERAL_VALUES,
    .probe = probe,
    .read = read_profile,
};
