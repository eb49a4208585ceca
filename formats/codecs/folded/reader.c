/* Folded text: one stack a line, "main;parse;next 12". */
#include <inttypes.h>
#include <stdlib.h>

#include "formats/codecs/folded/batch.h"
#include "formats/codecs/folded/frame_text.h"
#include "formats/codecs/folded/header.h"
#include "formats/codecs/folded/line.h"
#include "formats/codecs/folded/probe.h"
#include "formats/codecs/folded/timeline_lines.h"
#include "formats/codecs/folded/writer.h"
#include "formats/core/limits.h"
#include "formats/core/text/words.h"

struct folded_worker {
    struct folded_splitter splitter;
    char gap[128];             /* keeps `frame_ids`, which any thread writes, on another cache line */
    ARRAY(frame_id) frame_ids; /* by the worker's own number */
};

struct folded_reader {
    struct importer *importer;
    struct profile *profile;
    struct folded_worker *workers;
    struct folded_batch *batches;
    struct path_memo memo;
    struct skipped_lines skipped;
    struct timeline_lines timeline;
    uint64_t lines;
    bool window_is_shown; /* the next header starts the facts afresh */
};

static size_t cut(const void *context, struct span text)
{
    (void)context;
    const char *end = memrchr(text.data, '\n', text.size);
    return end ? (size_t)(end + 1 - text.data) : 0;
}

static void parse(void *context, const struct chunk *chunk)
{
    const struct folded_reader *reader = context;
    folded_split(&reader->workers[chunk->worker].splitter, chunk->text,
                 CHUNK_CACHE_BYTES / chunks_workers(reader->importer->threads), &reader->batches[chunk->slot]);
}

static bool take_special(struct folded_reader *reader, struct span line, struct error *error)
{
    struct span stack;
    struct folded_count count;
    enum folded_line_kind kind = folded_line_split(line, &stack, &count);
    if (kind == FOLDED_HEADER) {
        if (reader->window_is_shown)
            reader->profile->facts = (struct profile_facts){.time_order = reader->importer->sink->options->time_order};
        reader->window_is_shown = false;
        return folded_header_parse(reader->profile, without_byte_order_mark(line), error);
    }
    if (kind != FOLDED_TIMELINE)
        return folded_line_refuse(line, kind, error);
    timeline_lines_add(&reader->timeline, without_byte_order_mark(line));
    return true;
}

static bool commit(void *context, const struct chunk *chunk, struct error *error)
{
    struct folded_reader *reader = context;
    struct folded_worker *worker = &reader->workers[chunk->worker];
    struct folded_batch *batch = &reader->batches[chunk->slot];
    if (batch->is_too_deep)
        return error_set(error, LIMIT_STACK_DEPTH_MESSAGE);
    if (batch->renumbers)
        worker->frame_ids.count = 0;
    for (size_t i = 0; i < batch->new_frames.count; i++)
        ARRAY_PUSH(&worker->frame_ids, frame_text_parse(reader->profile, batch->new_frames.items[i]));
    for (size_t i = 0; i < batch->frames.count; i++)
        batch->frames.items[i] = worker->frame_ids.items[batch->frames.items[i]];
    profile_add_paths(reader->profile, &reader->memo, batch->frames.items, batch->paths.items, batch->paths.count);
    for (size_t i = 0, done = 0; i <= batch->specials.count; i++) {
        const struct special_line *special = i < batch->specials.count ? &batch->specials.items[i] : NULL;
        size_t end = special ? special->paths_before : batch->paths.count;
        for (; done < end; done++) {
            const struct path *path = &batch->paths.items[done];
            sink_add(reader->importer->sink,
                     &(struct sample){.stack = path->stack, .value = path->digits, .decimals = path->decimals});
        }
        if (special && !take_special(reader, special->text, error))
            return error_prefix(error, "line %" PRIu64, reader->lines + special->number);
    }
    skipped_merge(&reader->skipped, &batch->skipped, reader->lines);
    reader->lines += batch->lines;
    /* Text typed by hand often has no end to its last line, but ours always has. */
    if (chunk->is_last && reader->profile->facts.has_header && cut(reader, chunk->text) < chunk->text.size)
        skipped_warn_unended(reader->importer->input, reader->importer->diagnostics);
    return profile_check(reader->profile, error);
}

static bool take_lines(struct folded_reader *reader, struct buffer *lines, struct error *error)
{
    memset(buffer_reserve(lines, CHUNK_OVERREAD), 0, CHUNK_OVERREAD);
    struct chunk chunk = {.text = buffer_span(lines)};
    lines->size = 0;
    parse(reader, &chunk);
    return commit(reader, &chunk, error);
}

static void restore_timeline(struct folded_reader *reader)
{
    struct timeline_lines *lines = &reader->timeline;
    const struct importer *importer = reader->importer;
    if (lines->has_any && (lines->is_damaged || !sink_restore_timeline(importer->sink, &lines->steps, lines->decimals)))
        diagnostics_warn(importer->diagnostics,
                         "%s: the timeline no longer fits the stacks, so it is dropped; the text was edited, cut, or "
                         "joined to some that has none",
                         input_name(importer->input));
    for (size_t i = 0; i < lines->processes.count; i++)
        sink_add_process(importer->sink, lines->processes.items[i]);
    /* These are sums, of which no range can be taken. */
    for (size_t i = 0; i < lines->schedules.count && !importer->sink->selector.selection->has_time_range; i++)
        sink_add_schedule(importer->sink, lines->schedules.items[i]);
    timeline_lines_deinit(lines);
    *lines = (struct timeline_lines){.stacks.profile = reader->profile};
}

/* A live stream is read by lines, so that a window is shown as soon as its empty line has come. */
static bool read_live(struct folded_reader *reader, struct error *error)
{
    const struct sink_options *options = reader->importer->sink->options;
    CLEANUP(buffer_deinit) struct buffer lines = {0};
    for (struct span line; input_line(reader->importer->input, &line);) {
        buffer_add(&lines, line);
        buffer_add_byte(&lines, '\n');
        if ((line.size == 0 || lines.size >= CHUNK_BYTES) && !take_lines(reader, &lines, error))
            return false;
        if (line.size == 0 && reader->profile->facts.window && !reader->window_is_shown) {
            restore_timeline(reader);
            if (!options->on_window(options->window_context, reader->profile, error))
                return false;
            profile_clear_weights(reader->profile);
            reader->window_is_shown = true;
        }
    }
    return take_lines(reader, &lines, error);
}

static void reader_deinit(struct folded_reader *reader)
{
    for (unsigned i = 0; i < chunks_workers(reader->importer->threads); i++) {
        folded_splitter_deinit(&reader->workers[i].splitter);
        free(reader->workers[i].frame_ids.items);
    }
    for (unsigned i = 0; i < chunks_slots(reader->importer->threads); i++)
        folded_batch_deinit(&reader->batches[i]);
    timeline_lines_deinit(&reader->timeline);
    path_memo_deinit(&reader->memo);
    free(reader->workers);
    free(reader->batches);
}

static bool read_folded(struct importer *importer)
{
    CLEANUP(reader_deinit)
    struct folded_reader reader = {
        .importer = importer,
        .profile = importer->profile,
        .timeline.stacks.profile = importer->profile,
        .workers = memory_alloc(chunks_workers(importer->threads), sizeof *reader.workers),
        .batches = memory_alloc(chunks_slots(importer->threads), sizeof *reader.batches),
    };
    if (importer->sink->options->on_window
            ? !read_live(&reader, importer->error)
            : !chunks_read(importer->input, &(struct chunk_reader){&reader, cut, parse, commit}, importer->threads,
                           importer->error))
        return false;
    restore_timeline(&reader);
    importer_report_skipped(importer, &reader.skipped, "folded stacks");
    return true;
}

const struct format format_folded = {
    .name = "folded",
    .summary = "folded stacks, one a line",
    .extensions = (const char *const[]){"folded", "collapsed", NULL},
    .traits = FORMAT_FOLDED | FORMAT_KEEPS_ORDER,
    .probe = folded_probe,
    .read = read_folded,
    .write = folded_write,
};
