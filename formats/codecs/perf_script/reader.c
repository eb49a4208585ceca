/* The text that `perf script` prints. Workers parse chunks into batches; this file puts the batches into the profile.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "formats/codecs/perf_script/parser.h"
#include "formats/codecs/perf_script/selection.h"
#include "formats/core/text/words.h"
#include "formats/model/paths.h"

enum {
    SURVEYED_BYTES = 1 << 20,
};

struct script_worker {
    struct script_parser parser;
    char gap[128];             /* `frame_ids` is written by whoever commits */
    ARRAY(frame_id) frame_ids; /* by the worker's own number */
};

struct script_reader {
    struct profile *profile;
    struct dialect dialect;
    struct script_worker *workers;
    struct script_batch *batches;
    struct script_selection selection;
    struct path_list paths;
    struct path_memo memo;
    struct skipped_lines skipped;
    uint64_t lines;
    bool was_cut, is_unended;
};

static enum probe_answer probe(struct span prefix, bool whole)
{
    (void)whole;
    if (span_starts_with(prefix, SPAN("# ========")) && !span_find(prefix, SPAN("\n# Overhead")) &&
        !span_find(prefix, SPAN("\n# Children")))
        return PROBE_LIKELY;
    struct dialect dialect;
    dialect_survey(span_head(prefix, SURVEYED_BYTES), &dialect);
    return dialect.is_evident ? PROBE_LIKELY : PROBE_NO;
}

static size_t cut(const void *context, struct span text)
{
    const struct script_reader *reader = context;
    return dialect_cut(&reader->dialect, text);
}

static void parse(void *context, const struct chunk *chunk)
{
    const struct script_reader *reader = context;
    script_parser_run(&reader->workers[chunk->worker].parser, chunk, &reader->batches[chunk->slot]);
}

static void add_drafts(struct profile *profile, struct script_worker *worker, const struct script_batch *batch)
{
    if (batch->renumbers)
        worker->frame_ids.count = 0;
    size_t start = 0;
    for (size_t i = 0; i < batch->drafts.count; i++) {
        const struct frame_draft *draft = &batch->drafts.items[i];
        struct frame frame = draft->frame;
        frame.name =
            profile_add_string(profile, span_after(span_head(buffer_span(&batch->names), draft->name_end), start));
        frame.file = profile_add_string(profile, draft->file);
        frame.module = profile_add_module(profile, draft->module, SPAN(""));
        ARRAY_PUSH(&worker->frame_ids, profile_add_frame(profile, &frame));
        start = draft->name_end;
    }
}

static bool commit(void *context, const struct chunk *chunk, struct error *error)
{
    struct script_reader *reader = context;
    struct script_worker *worker = &reader->workers[chunk->worker];
    struct script_batch *batch = &reader->batches[chunk->slot];
    add_drafts(reader->profile, worker, batch);
    for (size_t i = 0; i < batch->frames.count; i++)
        batch->frames.items[i] = worker->frame_ids.items[batch->frames.items[i]];
    reader->paths.count = 0;
    for (size_t i = 0; i < batch->samples.count; i++) {
        const struct batch_sample *sample = &batch->samples.items[i];
        if (sample->fields & FIELD_HUGE_PERIOD)
            return error_set(error, "a sample's period overflows the limit of 64 bits");
        struct path path = {.start = sample->start, .count = sample->count};
        if (script_selection_takes(&reader->selection, sample, &path.digits))
            ARRAY_PUSH(&reader->paths, path);
    }
    profile_add_paths(reader->profile, &reader->memo, batch->frames.items, reader->paths.items, reader->paths.count, 1);
    skipped_merge(&reader->skipped, &batch->skipped, reader->lines);
    reader->lines += batch->lines;
    reader->was_cut |= batch->was_cut;
    reader->is_unended = chunk->text.size && !span_ends_with(chunk->text, SPAN("\n"));
    reader->profile->facts.counts[COUNT_LOST] += batch->lost;
    return profile_check(reader->profile, error);
}

static void reader_deinit(struct script_reader *reader)
{
    unsigned threads = reader->selection.options->threads;
    for (unsigned i = 0; i < chunks_workers(threads); i++) {
        script_parser_deinit(&reader->workers[i].parser);
        free(reader->workers[i].frame_ids.items);
    }
    for (unsigned i = 0; i < chunks_slots(threads); i++) {
        free(reader->batches[i].drafts.items);
        buffer_deinit(&reader->batches[i].names);
        free(reader->batches[i].frames.items);
        free(reader->batches[i].samples.items);
    }
    path_memo_deinit(&reader->memo);
    free(reader->workers);
    free(reader->batches);
    free(reader->paths.items);
    script_selection_deinit(&reader->selection);
}

static enum root_kind root_of(const struct dialect *dialect, const struct read_options *options)
{
    if (options->skip_after_count)
        return ROOT_NONE;
    return options->root != ROOT_UNSTATED && options->root != ROOT_COMM ? options->root
           : dialect->hints.shape & FIELD_COMM                          ? ROOT_COMM
                                                                        : ROOT_NONE;
}

static void report(const struct script_reader *reader, const struct input *input, const struct diagnostics *diagnostics)
{
    skipped_report(&reader->skipped, input, "part of a sample", diagnostics);
    if (reader->was_cut)
        diagnostics_warn(diagnostics, "%s: the text is cut short in line %" PRIu64 "; that last sample is left out",
                         input_name(input), reader->lines + 1);
    else if (reader->is_unended)
        skipped_warn_unended(input, diagnostics);
    if (reader->profile->facts.counts[COUNT_LOST])
        diagnostics_warn(diagnostics, "%s: perf lost %" PRIu64 " records; record at a lower rate, or with a larger -m",
                         input_name(input), reader->profile->facts.counts[COUNT_LOST]);
}

static bool read_script(struct input *input, struct profile *profile, const struct read_options *options,
                        struct error *error)
{
    CLEANUP(reader_deinit)
    struct script_reader reader = {
        .profile = profile,
        .workers = memory_alloc(chunks_workers(options->threads), sizeof *reader.workers),
        .batches = memory_alloc(chunks_slots(options->threads), sizeof *reader.batches),
        .selection.options = options,
    };
    dialect_survey(span_head(input_peek(input, SURVEYED_BYTES), SURVEYED_BYTES), &reader.dialect);
    for (unsigned i = 0; i < chunks_workers(options->threads); i++)
        reader.workers[i].parser = (struct script_parser){.dialect = &reader.dialect, .frames.options = options};
    if (!chunks_read(input, &(struct chunk_reader){&reader, cut, parse, commit}, options->threads, error))
        return false;
    report(&reader, input, options->diagnostics);
    profile->facts.root = root_of(&reader.dialect, options);
    return script_selection_finish(&reader.selection, input_name(input), &profile->facts, error);
}

const struct format format_perf_script = {
    .name = "perf-script",
    .summary = "the text of `perf script`",
    .traits =
        FORMAT_SCRIPT_TEXT | FORMAT_SELECTS_COMM | FORMAT_SELECTS_TIME | FORMAT_KEEPS_ORDER | FORMAT_HAS_THREAD_IDS,
    .probe = probe,
    .read = read_script,
};
