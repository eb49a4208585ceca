/* The text that `perf script` prints. Workers parse chunks into batches; this file puts the batches into the profile.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "formats/codecs/perf_script/parser.h"
#include "formats/model/paths.h"

enum {
    SURVEYED_BYTES = 1 << 20,
};

struct script_worker {
    struct script_parser parser;
    char gap[128];             /* keeps `frame_ids`, which any thread writes, on another cache line */
    ARRAY(frame_id) frame_ids; /* by the worker's own number */
};

struct script_reader {
    struct importer *importer;
    struct profile *profile;
    struct dialect dialect;
    struct script_worker *workers;
    struct script_batch *batches;
    ARRAY(struct sample) taken; /* of one batch, each with its path */
    struct path_list paths;
    struct path_memo memo;
    struct skipped_lines skipped;
    uint64_t lines, samples, samples_with_period;
    bool was_cut, is_unended;
};

static enum probe_answer probe(struct span prefix, bool whole)
{
    (void)whole;
    if (span_starts_with(prefix, SPAN("# ========")) && span_find(span_head(prefix, 200), SPAN("\n# captured on")))
        return PROBE_LIKELY;
    struct dialect dialect;
    dialect_survey(span_head(prefix, SURVEYED_BYTES), &dialect);
    return dialect.evidence;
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

static void offer_sample(struct script_reader *reader, const struct batch_sample *parsed)
{
    struct sink *sink = reader->importer->sink;
    bool has_period = (parsed->fields & FIELD_PERIOD) && parsed->period;
    struct sample sample = {
        .thread = {parsed->thread.pid, parsed->thread.tid,
                   parsed->thread.name.size ? parsed->thread.name : SPAN(UNKNOWN_NAME)},
        .has_time = parsed->fields & FIELD_TIME,
        .time = parsed->time,
        .metric = sink_metric(sink, (struct metric){.event = parsed->event, .unit.name = SPAN(UNIT_SAMPLES)}),
        .value = has_period ? parsed->period : 1,
        .count = 1};
    if (!sink_takes(sink, &sample))
        return;
    uint64_t *period = &reader->profile->facts.period;
    *period = reader->samples++ == 0 || *period == sample.value ? sample.value : 0;
    reader->samples_with_period += has_period;
    ARRAY_PUSH(&reader->taken, sample);
    ARRAY_PUSH(&reader->paths, (struct path){.start = parsed->start, .count = parsed->count});
}

static bool commit(void *context, const struct chunk *chunk, struct error *error)
{
    struct script_reader *reader = context;
    struct script_worker *worker = &reader->workers[chunk->worker];
    struct script_batch *batch = &reader->batches[chunk->slot];
    add_drafts(reader->profile, worker, batch);
    for (size_t i = 0; i < batch->frames.count; i++)
        batch->frames.items[i] = worker->frame_ids.items[batch->frames.items[i]];
    reader->paths.count = reader->taken.count = 0;
    for (size_t i = 0; i < batch->samples.count; i++) {
        if (batch->samples.items[i].fields & FIELD_HUGE_PERIOD)
            return error_set(error, "a sample's period overflows the limit of 64 bits");
        offer_sample(reader, &batch->samples.items[i]);
    }
    profile_add_paths(reader->profile, &reader->memo, batch->frames.items, reader->paths.items, reader->paths.count);
    for (size_t i = 0; i < reader->taken.count; i++) {
        reader->taken.items[i].stack = reader->paths.items[i].stack;
        sink_add(reader->importer->sink, &reader->taken.items[i]);
    }
    skipped_merge(&reader->skipped, &batch->skipped, reader->lines);
    reader->lines += batch->lines;
    reader->was_cut |= batch->was_cut;
    reader->is_unended = chunk->text.size && !span_ends_with(chunk->text, SPAN("\n"));
    reader->profile->facts.counts[COUNT_LOST] += batch->lost;
    return profile_check(reader->profile, error);
}

static void reader_deinit(struct script_reader *reader)
{
    unsigned threads = reader->importer->threads;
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
    free(reader->taken.items);
}

static void describe(const struct script_reader *reader, const struct script_options *options)
{
    const struct sink *sink = reader->importer->sink;
    struct profile_facts *facts = &reader->profile->facts;
    enum root_kind asked = sink->options->root;
    bool has_comm = reader->dialect.hints.shape & FIELD_COMM;
    facts->root = options->skip_after_count                      ? ROOT_NONE
                  : asked != ROOT_UNSTATED && asked != ROOT_COMM ? asked
                  : has_comm                                     ? ROOT_COMM
                                                                 : ROOT_NONE;
    if (reader->samples_with_period)
        facts_set_event(facts, span_of(facts->event), span_of(metric_unit_of_event(span_of(facts->event))));
    uint64_t duration = selector_duration(&sink->selector);
    facts->counts[COUNT_DURATION] = duration <= INT64_MAX ? duration : 0;
}

static void report(const struct script_reader *reader, const struct input *input, const struct diagnostics *diagnostics)
{
    importer_report_skipped(reader->importer, &reader->skipped, "part of a sample");
    if (reader->was_cut)
        diagnostics_warn(diagnostics, "%s: the text is cut short in line %" PRIu64 "; that last sample is left out",
                         input_name(input), reader->lines + 1);
    else if (reader->is_unended)
        skipped_warn_unended(input, diagnostics);
    if (reader->profile->facts.counts[COUNT_LOST])
        diagnostics_warn(diagnostics, "%s: perf lost %" PRIu64 " records; record at a lower rate, or with a larger -m",
                         input_name(input), reader->profile->facts.counts[COUNT_LOST]);
    if (reader->samples_with_period && reader->samples_with_period < reader->samples)
        diagnostics_warn(diagnostics,
                         "%s: %" PRIu64 " of %" PRIu64
                         " samples have no period and weigh 1; --samples weighs all alike",
                         input_name(input), reader->samples - reader->samples_with_period, reader->samples);
}

static bool read_script(struct importer *importer, const struct script_options *options)
{
    CLEANUP(reader_deinit)
    struct script_reader reader = {
        .importer = importer,
        .profile = importer->profile,
        .workers = memory_alloc(chunks_workers(importer->threads), sizeof *reader.workers),
        .batches = memory_alloc(chunks_slots(importer->threads), sizeof *reader.batches),
    };
    dialect_survey(span_head(input_peek(importer->input, SURVEYED_BYTES), SURVEYED_BYTES), &reader.dialect);
    for (unsigned i = 0; i < chunks_workers(importer->threads); i++)
        reader.workers[i].parser = (struct script_parser){
            .dialect = &reader.dialect,
            .cache_budget = CHUNK_CACHE_BYTES / chunks_workers(importer->threads),
            .frames = {.options = options, .detail = importer->frames, .root = importer->sink->options->root}};
    if (!chunks_read(importer->input, &(struct chunk_reader){&reader, cut, parse, commit}, importer->threads,
                     importer->error))
        return false;
    report(&reader, importer->input, importer->diagnostics);
    describe(&reader, options);
    return true;
}

const struct format format_perf_script = {
    .name = "perf-script",
    .summary = "the text of `perf script`",
    .traits = FORMAT_SCRIPT_TEXT | FORMAT_HAS_COMMANDS | FORMAT_HAS_TIMES | FORMAT_KEEPS_ORDER | FORMAT_HAS_THREAD_IDS,
    .probe = probe,
    .read_script = read_script,
};
