#include "collect/stream/stream.h"

#include <inttypes.h>
#include <stdlib.h>

#include "collect/stream/embedder.h"
#include "collect/stream/ledger.h"
#include "collect/stream/live_state.h"
#include "collect/stream/preamble.h"
#include "collect/stream/process_log.h"
#include "collect/stream/records.h"
#include "collect/stream/window.h"
#include "collect/stream/write_queue.h"
#include "collect/system/loop.h"
#include "collect/system/signal_option.h"
#include "collect/target/cpu_time.h"
#include "formats/core/interner.h"

/* A reader holds each round back until the next has ended, so the last records need two more ends after them. */
#define ROUNDS_TO_SETTLE 2

struct stream {
    const struct stream_settings *settings;
    const struct diagnostics *diagnostics;
    struct write_queue *queue;
    struct embedder *embedder;
    struct destination destination; /* until the queue takes it */
    unsigned file_number;
    bool uses_standard_output, has_begun, keeps_everything, is_window_short, is_last_file, failed;
    struct error error;

    const struct target *target;
    struct preamble preamble;
    struct ledger *ledger;
    struct process_log processes;
    struct interner labels;
    struct buffer round;
    int empty_rounds;

    struct live_state *live; /* for --last and --rotate: all that came before the window, or before now */
    struct window window;
    struct run_mark file_start;
    struct run_totals totals;
    uint64_t dropped;
};

#define FIELD(name) offsetof(struct stream_settings, name)
static const struct option_spec specs[] = {
    {"output", 'o', OPTION_TEXT, FIELD(path), "FILE", "write the recording to FILE", .common = true},
    {"compress", 'z', OPTION_FLAG, FIELD(compress), .help = "compress it with zstd", .common = true},
    {"embed", 0, OPTION_FLAG, FIELD(embed), .help = "include the binaries, so that it folds on any machine",
     .common = true},
    {"last", 0, OPTION_NUMBER, FIELD(last_seconds), "SECONDS",
     "keep only the last SECONDS, and write them at exit or on a signal", .min = 0.01, .max = 1e9},
    {"dump-signal", 0, OPTION_CUSTOM, FIELD(dump_signal), "SIG",
     "the signal that writes --last, or starts the next file of --rotate (USR2)", .parse = signal_option_parse},
    {"rotate", 0, OPTION_NUMBER, FIELD(rotate_seconds), "SECONDS", "write FILE.0001, FILE.0002, ..., each SECONDS long",
     .min = 0.01, .max = 1e9},
    {"buffer", 0, OPTION_INTEGER, FIELD(buffer_mib), "MIB", "memory for a slow reader and for --last (256)", .min = 1,
     .max = 1 << 20},
    {0},
};

static const struct stream_settings defaults = {.buffer_mib = 256, .dump_signal = SIGUSR2};
const struct option_group stream_options = {"Output", specs, sizeof defaults, &defaults};

static bool open_first_destination(struct stream *stream, struct error *error)
{
    const struct stream_settings *settings = stream->settings;
    if (settings->last_seconds > 0 && settings->rotate_seconds > 0)
        return error_usage(error, "--last and --rotate cannot be used together");
    if (settings->rotate_seconds == 0)
        return destination_init(&stream->destination, settings->path, error);
    if (!settings->path)
        return error_usage(error, "--rotate needs -o FILE, from which its files take their names");
    return destination_init_numbered(&stream->destination, settings->path, &stream->file_number, error);
}

struct stream *stream_create(const struct stream_settings *settings, const struct diagnostics *diagnostics,
                             struct error *error)
{
    struct stream *stream = memory_alloc(1, sizeof *stream);
    stream->settings = settings;
    stream->diagnostics = diagnostics;
    stream->destination = DESTINATION_NONE;
    stream->ledger = ledger_create();
    if (!open_first_destination(stream, error)) {
        stream_destroy(stream);
        return NULL;
    }
    stream->uses_standard_output = stream->destination.is_standard_output;
    stream->queue = write_queue_create(settings->compress);
    if (settings->last_seconds > 0 || settings->rotate_seconds > 0)
        stream->live = live_state_create();
    struct embedder_options embedding = {
        .embeds_all = settings->embed, .is_saved = !stream->destination.is_pipe, .has_many_files = stream->live};
    stream->embedder = embedder_create(embedding, stream->queue, diagnostics);
    return stream;
}

void stream_destroy(struct stream *stream)
{
    if (!stream)
        return;
    stream_reset(stream);
    embedder_destroy(stream->embedder);
    write_queue_destroy(stream->queue);
    destination_deinit(&stream->destination);
    live_state_destroy(stream->live);
    ledger_destroy(stream->ledger);
    process_log_deinit(&stream->processes);
    window_deinit(&stream->window);
    buffer_deinit(&stream->round);
    free(stream);
}

bool stream_uses_standard_output(const struct stream *stream)
{
    return stream->uses_standard_output;
}

void stream_reset(struct stream *stream)
{
    preamble_deinit(&stream->preamble);
    interner_deinit(&stream->labels);
    ledger_destroy(stream->ledger);
    stream->ledger = ledger_create();
    stream->round.size = 0;
}

static bool holds_back(const struct stream *stream)
{
    return stream->settings->last_seconds > 0;
}

uint64_t stream_add_event(struct stream *stream, const struct perf_event_attr *attr,
                          const struct event_description *description, const uint64_t *ids, size_t id_count)
{
    struct preamble *preamble = &stream->preamble;
    size_t known = preamble->events.size;
    uint64_t id = preamble_add_event(preamble, attr, description, ids, id_count);
    if (description && description->is_cpu_time)
        ledger_add_event(stream->ledger, attr, description->period, id_count ? ids : &id, id_count ?: 1);
    if (stream->has_begun) {
        struct span added = span_after(buffer_span(&preamble->events), known);
        buffer_add(&preamble->bytes, added);
        if (!holds_back(stream))
            write_queue_write(stream->queue, added);
    }
    return id;
}

void stream_restate_event(struct stream *stream, uint64_t id, const struct event_description *description)
{
    preamble_write_description(&stream->round, id, description);
}

uint64_t stream_label(struct stream *stream, const char *text)
{
    uint32_t known = interner_count(&stream->labels), id = interner_add(&stream->labels, span_of(text));
    if (id >= known)
        perf_write_label(&stream->round, id, span_of(text));
    return id;
}

struct buffer *stream_buffer(struct stream *stream)
{
    return &stream->round;
}

static size_t buffer_limit(const struct stream *stream)
{
    return (size_t)stream->settings->buffer_mib << 20;
}

bool stream_is_full(const struct stream *stream)
{
    return !stream->keeps_everything && !holds_back(stream) &&
           write_queue_queued_bytes(stream->queue) > buffer_limit(stream);
}

static struct run_totals totals_now(const struct stream *stream)
{
    struct run_totals totals = stream->totals;
    totals.lost += stream->dropped;
    return totals;
}

static struct run_mark mark_now(const struct stream *stream)
{
    return (struct run_mark){loop_now(), totals_now(stream).lost, ledger_unseen_kernel_ns(stream->ledger)};
}

static void begin_file(struct stream *stream, struct destination *destination)
{
    write_queue_open(stream->queue, destination);
    write_queue_write(stream->queue, buffer_span(&stream->preamble.bytes));
    embedder_begin_file(stream->embedder, stream->preamble.has_kernel_stacks);
    if (stream->live) {
        CLEANUP(buffer_deinit) struct buffer earlier = {0};
        live_state_write(stream->live, &earlier);
        embedder_write(stream->embedder, buffer_span(&earlier));
    }
}

static void add_program_end(const struct target *target, struct buffer *out)
{
    if (!target->child_ended) {
        perf_fact_text(out, "ended", SPAN("running"));
        return;
    }
    process_log_add_ending(out, target->child_status);
    perf_fact_number(out, "cpu_ns", cpu_time_of_program(target));
    perf_fact_number(out, "elapsed_ns", counter_growth(target->child_start_time, target->child_end_time));
}

static void end_file(struct stream *stream)
{
    CLEANUP(buffer_deinit) struct buffer out = {0};
    process_log_add_round(&stream->processes, &out, true);
    ledger_settle(stream->ledger, &out, totals_now(stream));
    struct run_mark start = stream->file_start, end = mark_now(stream);
    size_t fact = perf_fact_begin(&out, FACT_END, 0);
    perf_fact_number(&out, "duration_ns", counter_growth(start.time, end.time));
    perf_fact_number(&out, "lost", counter_growth(start.lost, end.lost));
    perf_fact_number(&out, "unseen_kernel_ns", counter_growth(start.unseen_kernel_ns, end.unseen_kernel_ns));
    if (stream->is_last_file && stream->target->scope == SCOPE_PROGRAM)
        add_program_end(stream->target, &out);
    perf_fact_end(&out, fact);
    embedder_end_file(stream->embedder);
    write_queue_write(stream->queue, buffer_span(&out));
    write_queue_close(stream->queue);
}

void stream_begin(struct stream *stream, const struct run_description *description)
{
    preamble_complete(&stream->preamble, description);
    stream->has_begun = true;
    stream->target = description->target;
    ledger_begin(stream->ledger, stream->target);
    stream->file_start = mark_now(stream);
    if (!holds_back(stream))
        begin_file(stream, &stream->destination);
}

static void drop_samples(struct stream *stream)
{
    struct buffer *round = &stream->round;
    struct span rest = buffer_span(round);
    uint64_t count = 0;
    round->size = 0;
    for (const struct perf_event_header *record; (record = records_next(&rest));) {
        size_t size = record->size;
        if (record->type == PERF_RECORD_SAMPLE) {
            count++;
        } else {
            memmove(round->data + round->size, record, size);
            round->size += size;
        }
    }
    if (count)
        perf_write_lost(round, 0, 0, count);
    stream->dropped += count;
}

static void slide_window(struct stream *stream, uint64_t now)
{
    uint64_t start = counter_growth(clock_of_seconds(stream->settings->last_seconds), now);
    for (struct round *round; (round = window_take_excess(&stream->window, start, buffer_limit(stream)));) {
        if (round->end.time >= start && !stream->is_window_short) {
            stream->is_window_short = true;
            diagnostics_warn(stream->diagnostics,
                             "--last holds only %.1f s in %" PRIu64 " MiB; raise --buffer or lower -F",
                             (double)(now - round->end.time) / NS_PER_SECOND, stream->settings->buffer_mib);
        }
        live_state_add_round(stream->live, (struct span){round->records, round->size}, round->end.time);
        stream->file_start = round->end;
        free(round);
    }
    if (stream->file_start.time < start)
        stream->file_start.time = start;
}

void stream_end_round(struct stream *stream)
{
    if (!stream->has_begun)
        return;
    struct buffer *round = &stream->round;
    if (stream_is_full(stream))
        drop_samples(stream);
    embedder_note(stream->embedder, buffer_span(round));
    ledger_add_round(stream->ledger, round, totals_now(stream));
    process_log_add_round(&stream->processes, round, false);
    struct run_mark now = mark_now(stream);
    if (round->size)
        stream->empty_rounds = 0;
    if (round->size || stream->empty_rounds++ < ROUNDS_TO_SETTLE)
        perf_write_finished_round(round);
    else
        stream->empty_rounds = ROUNDS_TO_SETTLE;
    if (holds_back(stream)) {
        if (round->size)
            window_add(&stream->window, buffer_span(round), now);
        slide_window(stream, now.time);
    } else {
        if (stream->live)
            live_state_add_round(stream->live, buffer_span(round), now.time);
        embedder_write(stream->embedder, buffer_span(round));
    }
    round->size = 0;
}

void stream_set_paused(struct stream *stream, bool paused)
{
    ledger_set_paused(stream->ledger, paused);
}

void stream_note_totals(struct stream *stream, struct run_totals totals)
{
    stream->totals = totals;
}

static void write_window(struct stream *stream, struct destination *destination)
{
    begin_file(stream, destination);
    for (const struct round *round = stream->window.oldest; round; round = round->next)
        embedder_write(stream->embedder, (struct span){round->records, round->size});
    end_file(stream);
}

void stream_cut(struct stream *stream)
{
    if (!stream->has_begun || stream->failed)
        return;
    if (holds_back(stream) && write_queue_queued_bytes(stream->queue) > buffer_limit(stream)) {
        diagnostics_warn(stream->diagnostics, "earlier files are still being written, so this signal is ignored");
        return;
    }
    CLEANUP(destination_deinit) struct destination next = DESTINATION_NONE;
    if (!destination_init_numbered(&next, stream->settings->path, &stream->file_number, &stream->error)) {
        stream->failed = true;
    } else if (holds_back(stream)) {
        diagnostics_note(stream->diagnostics, "writing %s", next.name);
        write_window(stream, &next);
    } else {
        end_file(stream);
        stream->file_start = mark_now(stream);
        begin_file(stream, &next);
    }
}

void stream_keep_everything(struct stream *stream)
{
    stream->keeps_everything = true;
}

void stream_finish(struct stream *stream)
{
    if (!stream->has_begun)
        return;
    stream->is_last_file = true;
    if (holds_back(stream))
        write_window(stream, &stream->destination);
    else
        end_file(stream);
    embedder_report(stream->embedder);
    if (stream->dropped)
        diagnostics_warn(stream->diagnostics,
                         "%" PRIu64 " samples were lost because the reader fell more than %" PRIu64
                         " MiB behind; raise --buffer, lower -F, or record with -o FILE",
                         stream->dropped, stream->settings->buffer_mib);
}

bool stream_wait(struct stream *stream, uint64_t timeout_ns)
{
    return write_queue_wait(stream->queue, timeout_ns);
}

bool stream_check(struct stream *stream, struct error *error)
{
    if (stream->failed) {
        *error = stream->error;
        return false;
    }
    if (destination_is_abandoned(&stream->destination))
        return error_set(error, "the reader of %s has gone", stream->destination.name);
    return write_queue_check(stream->queue, error);
}
