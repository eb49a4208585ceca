#include "formats/recording/reader.h"

#include <stdlib.h>
#include <unistd.h>

#include "formats/core/cursor.h"
#include "formats/recording/decode.h"
#include "formats/recording/deferred.h"
#include "formats/recording/description.h"
#include "formats/recording/inflater.h"
#include "formats/recording/order.h"

#define BIG_ENDIAN_MAGIC "2ELIFREP"
#define FIRST_MAGIC "PERFFILE"
/* `perf record --off-cpu` ends with sums of waits, and gives them times from here on so that they come last. */
#define OFF_CPU_TIME (UINT64_MAX << 32)

enum {
    RECORD_HEADER = sizeof(struct perf_event_header),
    FEATURE_BITS = 256,
    SECTION_SIZE = 16,
    RELEASE_STEP = 32 << 20,
    MOST_FORMAT_BYTES = 4 << 20,
};

/* A file of records. A recording has one, unless it is a folder. */
struct part {
    struct input *input;
    struct span file, rest;
    const char *released;
    struct inflater inflater;
    uint64_t time; /* of the last record read */
};

struct reader {
    struct recording *recording;
    const struct record_handler *handler;
    struct record_queue queue;
    struct deferred_samples deferred;
    ARRAY(struct part) parts; /* the first one's input is the caller's */
    struct part *part;        /* which is being read */
    uint64_t delivered_time;
    bool was_cut;
};

static struct perf_event_header header_of(struct span bytes)
{
    struct perf_event_header header;
    memcpy(&header, bytes.data, sizeof header);
    return header;
}

static bool hand_over(void *context, const struct record *record, struct error *error)
{
    struct reader *reader = context;
    if (record->kind == KIND_SAMPLE && record->sample.counters.size)
        return decode_counters(reader->recording, record, reader->handler, error);
    return reader->handler->take(reader->handler->context, record, error);
}

static bool deliver(void *context, const struct record *record, struct error *error)
{
    struct reader *reader = context;
    if (record->kind == KIND_SAMPLE && record->time >= OFF_CPU_TIME &&
        recorded_event_is_off_cpu(record->sample.event)) {
        struct record last = *record;
        last.time = reader->delivered_time;
        return hand_over(reader, &last, error);
    }
    if (record->time && record->time < OFF_CPU_TIME)
        reader->delivered_time = record->time;
    return deferred_take(&reader->deferred, record, hand_over, reader, error);
}

static void count_loss(struct recording *recording, uint32_t type, struct span bytes)
{
    struct cursor cursor = cursor_over(span_after(bytes, RECORD_HEADER));
    uint64_t first = cursor_u64(&cursor);
    if (type == PERF_RECORD_LOST)
        recording->lost_records += cursor_u64(&cursor);
    else if (type == PERF_RECORD_LOST_SAMPLES)
        recording->lost_samples += first;
    else if (type == PERF_RECORD_THROTTLE)
        recording->throttled++;
}

static bool take_plain(struct reader *reader, struct span bytes, bool lasting, struct error *error)
{
    uint32_t type = header_of(bytes).type;
    if (type == RECORD_FINISHED_ROUND)
        return reader->parts.count > 1 || record_queue_end_round(&reader->queue, error);
    if (type >= RECORD_HEADER_ATTR && !description_add_record(reader->recording, bytes, error))
        return false;
    struct fact fact;
    if (type == RECORD_FACT && fact_decode(bytes, &fact) && (fact.kind == FACT_FILE || fact.kind == FACT_FILE_PIECE) &&
        reader->handler->take_file)
        reader->handler->take_file(reader->handler->context, &fact);
    struct record record;
    enum decode_result result = decode_record(reader->recording, bytes, &record);
    if (result != DECODE_DONE) {
        reader->recording->unreadable_records += result == DECODE_DAMAGED;
        count_loss(reader->recording, type, bytes);
        return true;
    }
    if (record.kind == KIND_MAPPING && reader->recording->is_stream && reader->handler->foresee)
        reader->handler->foresee(reader->handler->context, &record);
    reader->part->time = record.time;
    return record_queue_add(&reader->queue, &record, lasting, error);
}

static bool refuse_size(struct error *error)
{
    return error_set(error, "a record is shorter than its own header, so the recording is damaged");
}

static bool take_inflated(void *context, struct span bytes, struct error *error)
{
    return bytes.size < RECORD_HEADER ? refuse_size(error) : take_plain(context, bytes, false, error);
}

static bool take_compressed(struct reader *reader, struct span data, struct error *error)
{
    return inflater_add(&reader->part->inflater, data, take_inflated, reader, error);
}

/* `*extra` is set to the bytes that follow the record and are not counted in its size. */
static bool take_record(struct reader *reader, struct span bytes, bool lasting, uint64_t *extra, struct error *error)
{
    if (bytes.size < RECORD_HEADER)
        return refuse_size(error);
    uint32_t type = header_of(bytes).type;
    struct cursor body = cursor_over(span_after(bytes, RECORD_HEADER));
    *extra = type == RECORD_AUXTRACE              ? cursor_u64(&body)
             : type == RECORD_HEADER_TRACING_DATA ? (cursor_u32(&body) + 7ULL) & ~7ULL
                                                  : 0;
    if (type == RECORD_COMPRESSED)
        return take_compressed(reader, body.bytes, error);
    if (type == RECORD_COMPRESSED2)
        return take_compressed(reader, cursor_bytes(&body, cursor_u64(&body)), error);
    return take_plain(reader, bytes, lasting, error);
}

static bool read_stream(struct reader *reader, struct input *input, struct error *error)
{
    reader->recording->is_stream = true;
    input_skip(input, PERF_PIPE_HEADER_SIZE);
    for (struct span rest; !reader->was_cut && (rest = input_peek(input, RECORD_HEADER)).size;) {
        if (span_starts_with(rest, SPAN(PERF_MAGIC)) && reader->recording->is_run_of_pair)
            break;
        if (span_starts_with(rest, SPAN(PERF_MAGIC)))
            return error_set(error, "at byte %ju: a second recording begins; give recordings as separate files",
                             (uintmax_t)input_offset(input));
        if (rest.size >= RECORD_HEADER && header_of(rest).type > UINT16_MAX)
            return error_set(error,
                             "at byte %ju: this is no record; if it is text, the program's output got into the "
                             "recording, as with 2>&1 before the pipe",
                             (uintmax_t)input_offset(input));
        size_t size = rest.size < RECORD_HEADER ? RECORD_HEADER : header_of(rest).size;
        rest = input_peek(input, size);
        uint64_t extra = 0;
        if (rest.size >= size && !take_record(reader, span_head(rest, size), input_is_in_memory(input), &extra, error))
            return error_prefix(error, "at byte %ju", (uintmax_t)input_offset(input));
        bool has_formats = extra && header_of(rest).type == RECORD_HEADER_TRACING_DATA;
        reader->was_cut = input_skip(input, size) < size;
        if (has_formats)
            description_add_feature(
                reader->recording, FEATURE_TRACING_DATA,
                span_head(input_peek(input, extra < MOST_FORMAT_BYTES ? extra : MOST_FORMAT_BYTES), extra));
        reader->was_cut |= extra && input_skip(input, extra) < extra;
    }
    return true;
}

/* Empty unless all of it is in the file. */
static struct span take_section(struct cursor *cursor, struct span file)
{
    struct cursor whole = cursor_over(file);
    cursor_seek(&whole, cursor_u64(cursor));
    return cursor_bytes(&whole, cursor_u64(cursor));
}

static bool read_events(struct recording *recording, struct span file, struct span table, uint64_t entry_size,
                        struct error *error)
{
    if (entry_size < SECTION_SIZE || table.size < entry_size)
        return error_set(error, "the file is cut short or damaged before the list of its events");
    for (struct cursor cursor = cursor_over(table); cursor_left(&cursor) >= entry_size;) {
        struct span attr = cursor_bytes(&cursor, entry_size - SECTION_SIZE);
        if (!description_add_event(recording, attr, take_section(&cursor, file), error))
            return false;
    }
    return true;
}

static void read_features(struct reader *reader, struct span file, struct span bits, struct span table)
{
    struct cursor cursor = cursor_over(table);
    for (size_t feature = 0; feature < 8 * bits.size; feature++) {
        if (!((uint8_t)bits.data[feature / 8] >> feature % 8 & 1))
            continue;
        struct span bytes = take_section(&cursor, file);
        reader->was_cut |= cursor.failed;
        if (bytes.size)
            description_add_feature(reader->recording, feature, bytes);
    }
}

static bool read_next(struct reader *reader, struct part *part, struct error *error)
{
    size_t size = part->rest.size < RECORD_HEADER ? RECORD_HEADER : header_of(part->rest).size;
    uint64_t extra = 0;
    reader->part = part;
    if (size > part->rest.size)
        reader->was_cut = true;
    else if (!take_record(reader, span_head(part->rest, size), true, &extra, error))
        return error_prefix(error, "at byte %td%s%s", part->rest.data - part->file.data,
                            part == reader->parts.items ? "" : " of ",
                            part == reader->parts.items ? "" : input_name(part->input));
    part->rest = span_after(span_after(part->rest, size), extra);
    if (part->rest.data - part->released > 2 * RELEASE_STEP) {
        input_release(part->input, (struct span){part->released, RELEASE_STEP});
        part->released += RELEASE_STEP;
    }
    return true;
}

/* Always from the part that is furthest behind, so that the queue gets the records nearly in order. */
static bool read_parts(struct reader *reader, struct error *error)
{
    for (;;) {
        struct part *earliest = NULL;
        for (struct part *part = reader->parts.items; part < reader->parts.items + reader->parts.count; part++)
            if (part->rest.size && (!earliest || part->time < earliest->time))
                earliest = part;
        if (!earliest)
            return true;
        if (!read_next(reader, earliest, error))
            return false;
    }
}

/* Each thread of `perf record --threads` writes its records beside the file `data`: data.0, data.1 and so on. */
static bool open_parts(struct reader *reader, const char *path, struct error *error)
{
    for (;;) {
        CLEANUP(buffer_deinit) struct buffer name = {0};
        buffer_format(&name, "%s.%zu", path, reader->parts.count - 1);
        if (access(buffer_text(&name), F_OK) != 0)
            break;
        const char *kept = arena_copy(&reader->recording->arena, buffer_span(&name));
        struct input *input = input_open(kept, NULL, error);
        if (!input)
            return false;
        ARRAY_PUSH(&reader->parts, (struct part){.input = input});
        struct part *part = &reader->parts.items[reader->parts.count - 1];
        if (!input_map(input, &part->file, error))
            return error_prefix(error, "%s", kept);
        part->rest = part->file;
        part->released = part->file.data;
    }
    return reader->parts.count > 1 ||
           error_set(error, "this is one file of a `perf record --threads` folder; give fold the whole folder");
}

/* Takes what fold --pack has added from the end of `*file`. It may have done so more than once. */
static bool read_appendices(struct reader *reader, struct span *file, struct error *error)
{
    const size_t footer_size = sizeof(struct fact_header) + sizeof(uint64_t);
    for (struct fact footer; file->size >= footer_size &&
                             fact_decode(span_after(*file, file->size - footer_size), &footer) &&
                             footer.kind == FACT_APPENDIX;) {
        struct cursor payload = cursor_over(footer.payload);
        uint64_t size = cursor_u64(&payload);
        if (size > file->size - footer_size)
            return error_set(error, "the embedded files at its end are damaged");
        file->size -= footer_size + size;
        struct cursor facts = cursor_over((struct span){span_end(*file), size});
        while (cursor_left(&facts) >= RECORD_HEADER) {
            struct span record = cursor_bytes(&facts, header_of(span_after(facts.bytes, facts.offset)).size);
            if (record.size < RECORD_HEADER)
                return error_set(error, "the embedded files at its end are damaged");
            if (!take_plain(reader, record, true, error))
                return false;
        }
    }
    return true;
}

static bool read_file(struct reader *reader, struct input *input, struct error *error)
{
    struct span file;
    if (!input_map(input, &file, error) || !read_appendices(reader, &file, error))
        return false;
    struct cursor header = cursor_over(file);
    cursor_u64(&header);
    uint64_t header_size = cursor_u64(&header), entry_size = cursor_u64(&header);
    struct span events = take_section(&header, file);
    uint64_t data_offset = cursor_u64(&header), data_size = cursor_u64(&header);
    take_section(&header, file);
    struct span bits = cursor_bytes(&header, header_size >= header.offset + FEATURE_BITS / 8 ? FEATURE_BITS / 8 : 0);
    if (!read_events(reader->recording, file, events, entry_size, error))
        return false;
    /* perf writes the size when it ends, so 0 means that it was killed. */
    struct span data = span_after(file, data_offset);
    reader->was_cut = data_size == 0 || data_size > data.size;
    if (!reader->was_cut) {
        read_features(reader, file, bits, span_after(data, data_size));
        data.size = data_size;
    }
    *reader->part = (struct part){.input = input, .file = file, .rest = data, .released = data.data};
    return (!reader->recording->has_parts || open_parts(reader, input_name(input), error)) && read_parts(reader, error);
}

static bool read_either(struct reader *reader, struct input *input, struct error *error)
{
    struct cursor cursor = cursor_over(input_peek(input, PERF_PIPE_HEADER_SIZE));
    struct span magic = cursor_bytes(&cursor, 8);
    if (span_equal(magic, SPAN(BIG_ENDIAN_MAGIC)) || span_equal(magic, SPAN(FIRST_MAGIC)))
        return error_set(error,
                         "this recording is big-endian or older than perf 3.2; pipe `perf script` into fold instead");
    if (!span_equal(magic, SPAN(PERF_MAGIC)))
        return error_set(error, "this is not a perf recording: it does not start with " PERF_MAGIC);
    bool is_stream = cursor_u64(&cursor) == PERF_PIPE_HEADER_SIZE;
    return (is_stream ? read_stream : read_file)(reader, input, error) && record_queue_drain(&reader->queue, error) &&
           deferred_drain(&reader->deferred, hand_over, reader, error);
}

bool recording_read(struct recording *recording, struct input *input, const struct record_handler *handler,
                    const struct diagnostics *diagnostics, struct error *error)
{
    struct reader reader = {
        .recording = recording, .handler = handler, .queue = {.deliver = deliver, .context = &reader}};
    ARRAY_PUSH(&reader.parts, (struct part){.input = input});
    reader.part = reader.parts.items;
    bool done = read_either(&reader, input, error);
    bool was_cut = reader.was_cut || (recording->is_ours && !recording->has_ended);
    for (size_t i = 0; i < reader.parts.count; i++) {
        was_cut |= reader.parts.items[i].inflater.inflated.size > 0;
        inflater_deinit(&reader.parts.items[i].inflater);
        if (i)
            input_close(reader.parts.items[i].input);
    }
    if (done && was_cut && !input_was_cut(input))
        diagnostics_warn(diagnostics, "%s: the recording is cut short; what came before the cut is used",
                         input_name(input));
    if (done && recording->unreadable_records)
        diagnostics_warn(diagnostics, "%s: %ju damaged records were skipped", input_name(input),
                         (uintmax_t)recording->unreadable_records);
    if (done && reader.deferred.unfinished)
        diagnostics_warn(diagnostics, "%s: the program's part of the stack never came for %ju samples",
                         input_name(input), (uintmax_t)reader.deferred.unfinished);
    record_queue_deinit(&reader.queue);
    deferred_deinit(&reader.deferred);
    free(reader.parts.items);
    return done;
}

char *recording_file_of(const char *path)
{
    char *inside = memory_format("%s/data", path);
    if (access(inside, F_OK) == 0)
        return inside;
    free(inside);
    return memory_format("%s", path);
}

bool recording_has_magic(struct span prefix)
{
    return span_starts_with(prefix, SPAN(PERF_MAGIC)) || span_starts_with(prefix, SPAN(BIG_ENDIAN_MAGIC)) ||
           span_starts_with(prefix, SPAN(FIRST_MAGIC));
}
