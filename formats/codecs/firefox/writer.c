/* Writes version 60 of the processed format, the first in which the threads share their tables. The Firefox Profiler
 * upgrades it. Frame N of the model is row N - 1 of the tables of frames and functions, and likewise for stacks. */
#include <stdlib.h>

#include "formats/codecs/firefox/firefox.h"
#include "formats/core/map.h"
#include "formats/core/text.h"
#include "formats/exchange/note.h"
#include "formats/exchange/tracks.h"
#include "formats/model/amount.h"

/* A name and a colour for each enum frame_kind, in its order, and the grey one that the format demands. */
static const char *const categories[][2] = {
    {"Native", "yellow"},     {"Kernel", "orange"}, {"Inlined", "lightblue"}, {"JIT", "green"},  {"Python", "blue"},
    {"JavaScript", "purple"}, {"JVM", "brown"},     {".NET", "magenta"},      {"Other", "grey"},
};
_Static_assert(COUNT_OF(categories) == FRAME_KINDS + 1, "each kind of frame needs a category");

struct writer {
    const struct profile *profile;
    const struct tracks *tracks;
    const struct track *track; /* being written */
    struct map sources;        /* a file's string -> its row + 1 */
    struct map functions;      /* name and file -> row + 1 */
    ARRAY(string_id) files;
    FILE *stream;
    struct buffer out;
};

/* Appends the value of one row. */
typedef void cell_writer(struct writer *writer, size_t row);

static void flush(struct writer *writer)
{
    fwrite(buffer_text(&writer->out), 1, writer->out.size, writer->stream);
    writer->out.size = 0;
}

/* Without a `cell`, every row is `constant`. */
static void write_column(struct writer *writer, const char *name, size_t rows, cell_writer *cell, const char *constant)
{
    buffer_format(&writer->out, ",\n\"%s\":[", name);
    for (size_t row = 0; row < rows; row++) {
        buffer_add(&writer->out, row ? SPAN(",") : SPAN(""));
        if (cell)
            cell(writer, row);
        else
            buffer_add(&writer->out, span_of(constant));
        flush(writer);
    }
    buffer_add_byte(&writer->out, ']');
}

/* A number from 1 as a row from 0; 0 as null. */
static void add_row_of(struct writer *writer, uint64_t id)
{
    if (id)
        buffer_add_decimal(&writer->out, id - 1);
    else
        buffer_add(&writer->out, SPAN("null"));
}

static const struct frame *frame_at(const struct writer *writer, size_t row)
{
    return profile_frame(writer->profile, (frame_id)row + 1);
}

static void add_string(struct writer *writer, size_t row)
{
    text_add_json(&writer->out, profile_string(writer->profile, (string_id)row));
}

/* The first frame of each name and file stands for the function, so that its lines are one node of the call tree. */
static void add_function(struct writer *writer, size_t row)
{
    const struct frame *frame = frame_at(writer, row);
    uint64_t *first = map_slot(&writer->functions, (uint64_t)frame->name << 32 | frame->file);
    *first = *first ? *first : row + 1;
    add_row_of(writer, *first);
}

static void add_caller(struct writer *writer, size_t row)
{
    add_row_of(writer, profile_stack(writer->profile, (stack_id)row + 1).parent);
}

static void add_frame(struct writer *writer, size_t row)
{
    add_row_of(writer, profile_stack(writer->profile, (stack_id)row + 1).frame);
}

static void add_name(struct writer *writer, size_t row)
{
    buffer_add_decimal(&writer->out, frame_at(writer, row)->name);
}

static void add_category(struct writer *writer, size_t row)
{
    buffer_add_decimal(&writer->out, frame_at(writer, row)->kind);
}

static void add_line(struct writer *writer, size_t row)
{
    uint64_t line = frame_at(writer, row)->line;
    add_row_of(writer, line ? line + 1 : 0);
}

static void add_source(struct writer *writer, size_t row)
{
    string_id file = frame_at(writer, row)->file;
    uint64_t *source = map_slot(&writer->sources, file);
    if (file && !*source) {
        ARRAY_PUSH(&writer->files, file);
        *source = writer->files.count;
    }
    add_row_of(writer, *source);
}

static void add_file(struct writer *writer, size_t row)
{
    buffer_add_decimal(&writer->out, writer->files.items[row]);
}

static void write_tables(struct writer *writer)
{
    struct buffer *out = &writer->out;
    size_t frames = profile_frame_count(writer->profile) - 1, stacks = profile_stack_count(writer->profile) - 1;
    buffer_add(out,
               SPAN(",\n\"shared\":{\"resourceTable\":{\"length\":0,\"lib\":[],\"name\":[],\"host\":[],\"type\":[]},"
                    "\"nativeSymbols\":{\"length\":0,\"libIndex\":[],\"address\":[],\"name\":[],\"functionSize\":[]}"));
    write_column(writer, "stringArray", interner_count(&writer->profile->strings), add_string, NULL);
    buffer_format(out, ",\n\"stackTable\":{\"length\":%zu", stacks);
    write_column(writer, "prefix", stacks, add_caller, NULL);
    write_column(writer, "frame", stacks, add_frame, NULL);
    buffer_format(out, "},\n\"frameTable\":{\"length\":%zu", frames);
    write_column(writer, "func", frames, add_function, NULL);
    write_column(writer, "category", frames, add_category, NULL);
    write_column(writer, "line", frames, add_line, NULL);
    static const char *const unused[][2] = {{"address", "-1"},  {"inlineDepth", "0"},     {"subcategory", "0"},
                                            {"column", "null"}, {"nativeSymbol", "null"}, {"innerWindowID", "0"}};
    for (size_t i = 0; i < COUNT_OF(unused); i++)
        write_column(writer, unused[i][0], frames, NULL, unused[i][1]);
    buffer_format(out, "},\n\"funcTable\":{\"length\":%zu", frames);
    write_column(writer, "name", frames, add_name, NULL);
    write_column(writer, "source", frames, add_source, NULL);
    static const char *const unknown[][2] = {{"isJS", "false"},
                                             {"relevantForJS", "false"},
                                             {"resource", "-1"},
                                             {"lineNumber", "null"},
                                             {"columnNumber", "null"}};
    for (size_t i = 0; i < COUNT_OF(unknown); i++)
        write_column(writer, unknown[i][0], frames, NULL, unknown[i][1]);
    buffer_format(out, "},\n\"sources\":{\"length\":%zu", writer->files.count);
    write_column(writer, "filename", writer->files.count, add_file, NULL);
    write_column(writer, "uuid", writer->files.count, NULL, "null");
    buffer_add(out, SPAN("}}"));
}

static bool weighs_time(const struct writer *writer)
{
    return strcmp(writer->profile->facts.unit, UNIT_NANOSECONDS) == 0;
}

static void add_stack(struct writer *writer, size_t row)
{
    add_row_of(writer, writer->track->steps[row].stack);
}

static void add_time(struct writer *writer, size_t row)
{
    if (writer->tracks->is_timed)
        amount_add_exact(&writer->out, writer->track->steps[row].time, FIREFOX_TIME_DECIMALS);
    else
        buffer_add_decimal(&writer->out, row);
}

static void add_weight(struct writer *writer, size_t row)
{
    amount_add_exact(&writer->out, writer->track->steps[row].weight,
                     profile_decimals(writer->profile) + (weighs_time(writer) ? FIREFOX_TIME_DECIMALS : 0));
}

static void add_thread(struct writer *writer, size_t row)
{
    const struct track *track = writer->track = &writer->tracks->all.items[row];
    bool weighs_bytes = strcmp(writer->profile->facts.unit, UNIT_BYTES) == 0;
    struct buffer *out = &writer->out;
    buffer_add(out, SPAN("\n{\"name\":"));
    track_add_name(out, writer->tracks, track);
    /* The ids must differ, though a thread that changes its name has a track for each. */
    buffer_format(out, ",\"pid\":\"%u\",\"tid\":\"%u.%zu\",\"isMainThread\":%s,", track->thread.pid, track->thread.tid,
                  row, track->thread.pid == track->thread.tid ? "true" : "false");
    buffer_add(out, SPAN("\"processType\":\"default\",\"processStartupTime\":0,\"processShutdownTime\":null,"
                         "\"registerTime\":0,\"unregisterTime\":null,\"pausedRanges\":[],\"markers\":{\"length\":0,"
                         "\"category\":[],\"data\":[],\"name\":[],\"phase\":[],\"startTime\":[],\"endTime\":[]},"));
    buffer_format(out, "\"samples\":{\"length\":%zu,\"weightType\":\"%s\"", track->count,
                  weighs_time(writer) ? "tracing-ms"
                  : weighs_bytes      ? "bytes"
                                      : "samples");
    write_column(writer, "stack", track->count, add_stack, NULL);
    write_column(writer, "time", track->count, add_time, NULL);
    write_column(writer, "weight", track->count, add_weight, NULL);
    buffer_add(out, SPAN("}}"));
}

static void write_meta(struct writer *writer)
{
    const struct profile_facts *facts = &writer->profile->facts;
    struct buffer *out = &writer->out;
    buffer_add(out,
               SPAN("{\"meta\":{\"preprocessedProfileVersion\":60,\"version\":32,\"startTime\":0,\"processType\":0,"
                    "\"stackwalk\":1,\"symbolicated\":true,\"usesOnlyOneStackType\":true,\"markerSchema\":[],"
                    "\"sourceCodeIsNotOnSearchfox\":true,\"categories\":["));
    for (size_t i = 0; i < COUNT_OF(categories); i++)
        buffer_format(out, "%s{\"name\":\"%s\",\"color\":\"%s\",\"subcategories\":[\"Other\"]}", i ? "," : "",
                      categories[i][0], categories[i][1]);
    buffer_add(out, SPAN("],\"interval\":"));
    bool has_interval = writer->tracks->is_timed && weighs_time(writer) && facts->period;
    amount_add_exact(out, has_interval ? facts->period : 1, has_interval ? FIREFOX_TIME_DECIMALS : 0);
    buffer_add(out, SPAN(",\"product\":"));
    text_add_json(out, span_of(facts->command[0] ? facts->command : "flamepipe"));
    CLEANUP(buffer_deinit) struct buffer note = {0};
    note_add(&note, facts);
    buffer_format(out, ",\"flamepipeUntimed\":%s,\"flamepipe\":", writer->tracks->is_timed ? "false" : "true");
    text_add_json(out, buffer_span(&note));
    buffer_add(out, SPAN("},\"libs\":[]"));
}

bool firefox_write(const struct profile *profile, FILE *stream, const struct diagnostics *diagnostics,
                   struct error *error)
{
    CLEANUP(tracks_deinit) struct tracks tracks;
    if (!tracks_init(&tracks, profile, error))
        return false;
    tracks_note_missing_times(&tracks, diagnostics);
    struct writer writer = {.profile = tracks.profile, .tracks = &tracks, .stream = stream};
    write_meta(&writer);
    write_tables(&writer);
    write_column(&writer, "threads", tracks.all.count, add_thread, NULL);
    buffer_add(&writer.out, SPAN("}\n"));
    flush(&writer);
    map_deinit(&writer.sources);
    map_deinit(&writer.functions);
    free(writer.files.items);
    buffer_deinit(&writer.out);
    return true;
}
