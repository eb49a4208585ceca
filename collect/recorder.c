#include "collect/recorder.h"

#include <inttypes.h>
#include <stdlib.h>

#include "collect/loop.h"
#include "collect/sampling.h"
#include "collect/signal_option.h"
#include "collect/stream/history.h"
#include "collect/stream/preamble.h"
#include "collect/stream/records.h"
#include "collect/stream/sink.h"
#include "collect/stream/window.h"
#include "formats/core/interner.h"

/* A reader holds each round back until the next has ended, so the last records need two more ends after them. */
#define ROUNDS_TO_SETTLE 2

struct recorder {
    const struct recorder_settings *settings;
    const struct diagnostics *diagnostics;
    struct sink *sink;
    struct destination destination; /* until the sink takes it */
    unsigned file_number;
    bool uses_standard_output, has_begun, keeps_everything, is_window_short, failed;
    struct error error;

    struct preamble preamble;
    struct interner labels;
    struct buffer round;
    int empty_rounds;

    struct history *history; /* for --last and --rotate: all that came before the window, or before now */
    struct window window;
    struct run_mark file_start;
    struct run_totals totals;
    uint64_t dropped;
};

#define FIELD(name) offsetof(struct recorder_settings, name)
static const struct option_spec specs[] = {
    {"output", 'o', OPTION_TEXT, FIELD(path), "FILE", "write the recording to FILE", .common = true},
    {"compress", 'z', OPTION_FLAG, FIELD(compress), .help = "compress it with zstd", .common = true},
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

static const struct recorder_settings defaults = {.buffer_mib = 256, .dump_signal = SIGUSR2};
const struct option_group recorder_options = {"Output", specs, sizeof defaults, &defaults};

static bool open_first_destination(struct recorder *recorder, struct error *error)
{
    const struct recorder_settings *settings = recorder->settings;
    if (settings->last_seconds > 0 && settings->rotate_seconds > 0)
        return error_usage(error, "--last and --rotate cannot be used together");
    if (settings->rotate_seconds == 0)
        return destination_init(&recorder->destination, settings->path, error);
    if (!settings->path)
        return error_usage(error, "--rotate needs -o FILE, from which its files take their names");
    return destination_init_numbered(&recorder->destination, settings->path, &recorder->file_number, error);
}

struct recorder *recorder_create(const struct recorder_settings *settings, const struct diagnostics *diagnostics,
                                 struct error *error)
{
    struct recorder *recorder = memory_alloc(1, sizeof *recorder);
    recorder->settings = settings;
    recorder->diagnostics = diagnostics;
    recorder->destination = DESTINATION_NONE;
    if (!open_first_destination(recorder, error)) {
        recorder_destroy(recorder);
        return NULL;
    }
    recorder->uses_standard_output = recorder->destination.is_standard_output;
    recorder->sink = sink_create(settings->compress);
    if (settings->last_seconds > 0 || settings->rotate_seconds > 0)
        recorder->history = history_create();
    return recorder;
}

void recorder_destroy(struct recorder *recorder)
{
    if (!recorder)
        return;
    recorder_reset(recorder);
    sink_destroy(recorder->sink);
    destination_deinit(&recorder->destination);
    history_destroy(recorder->history);
    window_deinit(&recorder->window);
    buffer_deinit(&recorder->round);
    free(recorder);
}

bool recorder_uses_standard_output(const struct recorder *recorder)
{
    return recorder->uses_standard_output;
}

void recorder_reset(struct recorder *recorder)
{
    preamble_deinit(&recorder->preamble);
    interner_deinit(&recorder->labels);

    recorder->round.size = 0;
}

static bool holds_back(const struct recorder *recorder)
{
    return recorder->settings->last_seconds > 0;
}

uint64_t recorder_add_event(struct recorder *recorder, const struct perf_event_attr *attr,
                            const struct event_description *description, const uint64_t *ids, size_t id_count)
{
    struct preamble *preamble = &recorder->preamble;
    size_t known = preamble->events.size;
    uint64_t id = preamble_add_event(preamble, attr, description, ids, id_count);
    if (recorder->has_begun) {
        struct span added = span_after(buffer_span(&preamble->events), known);
        buffer_add(&preamble->bytes, added);
        if (!holds_back(recorder))
            sink_write(recorder->sink, added);
    }
    return id;
}

void recorder_restate_event(struct recorder *recorder, uint64_t id, const struct event_description *description)
{
    preamble_write_description(&recorder->round, id, description);
}

uint64_t recorder_label(struct recorder *recorder, const char *text)
{
    uint32_t known = interner_count(&recorder->labels), id = interner_add(&recorder->labels, span_of(text));
    if (id >= known)
        perf_write_label(&recorder->round, id, span_of(text));
    return id;
}

struct buffer *recorder_buffer(struct recorder *recorder)
{
    return &recorder->round;
}

static size_t buffer_limit(const struct recorder *recorder)
{
    return (size_t)recorder->settings->buffer_mib << 20;
}

bool recorder_is_full(const struct recorder *recorder)
{
    return !recorder->keeps_everything && !holds_back(recorder) &&
           sink_queued_bytes(recorder->sink) > buffer_limit(recorder);
}

static struct run_mark mark_now(const struct recorder *recorder)
{
    struct run_mark mark = {loop_now(), recorder->totals};
    mark.totals.lost += recorder->dropped;
    return mark;
}

static void begin_file(struct recorder *recorder, struct destination *destination)
{
    sink_open(recorder->sink, destination);
    sink_write(recorder->sink, buffer_span(&recorder->preamble.bytes));
    if (recorder->history) {
        CLEANUP(buffer_deinit) struct buffer earlier = {0};
        history_write(recorder->history, &earlier);
        sink_write(recorder->sink, buffer_span(&earlier));
    }
}

static void end_file(struct recorder *recorder)
{
    struct run_mark start = recorder->file_start, end = mark_now(recorder);
    CLEANUP(buffer_deinit) struct buffer out = {0};
    size_t fact = perf_fact_begin(&out, FACT_END, 0);
    perf_fact_number(&out, "duration_ns", counter_growth(start.time, end.time));
    perf_fact_number(&out, "lost", counter_growth(start.totals.lost, end.totals.lost));
    perf_fact_number(&out, "unseen_kernel_ns",
                     counter_growth(start.totals.unseen_kernel_ns, end.totals.unseen_kernel_ns));
    perf_fact_end(&out, fact);
    sink_write(recorder->sink, buffer_span(&out));
    sink_close(recorder->sink);
}

void recorder_begin(struct recorder *recorder, const struct run_description *description)
{
    preamble_complete(&recorder->preamble, description);
    recorder->has_begun = true;
    recorder->file_start = mark_now(recorder);
    if (!holds_back(recorder))
        begin_file(recorder, &recorder->destination);
}

static void drop_samples(struct recorder *recorder)
{
    struct buffer *round = &recorder->round;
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
    recorder->dropped += count;
}

static void slide_window(struct recorder *recorder, uint64_t now)
{
    uint64_t start = counter_growth(clock_of_seconds(recorder->settings->last_seconds), now);
    for (struct round *round; (round = window_take_excess(&recorder->window, start, buffer_limit(recorder)));) {
        if (round->end.time >= start && !recorder->is_window_short) {
            recorder->is_window_short = true;
            diagnostics_warn(recorder->diagnostics,
                             "--last holds only %.1f s in %" PRIu64 " MiB; raise --buffer or lower -F",
                             (double)(now - round->end.time) / NS_PER_SECOND, recorder->settings->buffer_mib);
        }
        history_add_round(recorder->history, (struct span){round->records, round->size}, round->end.time);
        recorder->file_start = round->end;
        free(round);
    }
    if (recorder->file_start.time < start)
        recorder->file_start.time = start;
}

void recorder_end_round(struct recorder *recorder)
{
    if (!recorder->has_begun)
        return;
    struct buffer *round = &recorder->round;
    struct run_mark now = mark_now(recorder);
    if (round->size)
        recorder->empty_rounds = 0;
    if (round->size || recorder->empty_rounds++ < ROUNDS_TO_SETTLE) {
        if (recorder_is_full(recorder))
            drop_samples(recorder);
        perf_write_finished_round(round);
    } else {
        recorder->empty_rounds = ROUNDS_TO_SETTLE;
    }
    if (holds_back(recorder)) {
        if (round->size)
            window_add(&recorder->window, buffer_span(round), now);
        slide_window(recorder, now.time);
    } else {
        if (recorder->history)
            history_add_round(recorder->history, buffer_span(round), now.time);
        sink_write(recorder->sink, buffer_span(round));
    }
    round->size = 0;
}

void recorder_note_totals(struct recorder *recorder, struct run_totals totals)
{
    recorder->totals = totals;
}

static void write_window(struct recorder *recorder, struct destination *destination)
{
    begin_file(recorder, destination);
    for (const struct round *round = recorder->window.oldest; round; round = round->next)
        sink_write(recorder->sink, (struct span){round->records, round->size});
    end_file(recorder);
}

void recorder_cut(struct recorder *recorder)
{
    if (!recorder->has_begun || recorder->failed)
        return;
    if (holds_back(recorder) && sink_queued_bytes(recorder->sink) > buffer_limit(recorder)) {
        diagnostics_warn(recorder->diagnostics, "earlier files are still being written, so this signal is ignored");
        return;
    }
    CLEANUP(destination_deinit) struct destination next = DESTINATION_NONE;
    if (!destination_init_numbered(&next, recorder->settings->path, &recorder->file_number, &recorder->error)) {
        recorder->failed = true;
    } else if (holds_back(recorder)) {
        diagnostics_note(recorder->diagnostics, "writing %s", next.name);
        write_window(recorder, &next);
    } else {
        end_file(recorder);
        recorder->file_start = mark_now(recorder);
        begin_file(recorder, &next);
    }
}

void recorder_keep_everything(struct recorder *recorder)
{
    recorder->keeps_everything = true;
}

void recorder_finish(struct recorder *recorder)
{
    if (!recorder->has_begun)
        return;
    if (holds_back(recorder))
        write_window(recorder, &recorder->destination);
    else
        end_file(recorder);
    if (recorder->dropped)
        diagnostics_warn(recorder->diagnostics,
                         "%" PRIu64 " samples were lost because the reader fell more than %" PRIu64
                         " MiB behind; raise --buffer, lower -F, or record with -o FILE",
                         recorder->dropped, recorder->settings->buffer_mib);
}

bool recorder_wait(struct recorder *recorder, uint64_t timeout_ns)
{
    return sink_wait(recorder->sink, timeout_ns);
}

bool recorder_check(struct recorder *recorder, struct error *error)
{
    if (recorder->failed) {
        *error = recorder->error;
        return false;
    }
    if (destination_is_abandoned(&recorder->destination))
        return error_set(error, "the reader of %s has gone", recorder->destination.name);
    return sink_check(recorder->sink, error);
}
