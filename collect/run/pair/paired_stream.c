#include "collect/run/pair/paired_stream.h"

#include <errno.h>
#include <unistd.h>

/* A program's peak memory starts at that of the process it was forked from, so this one stays small. */
#define COPY_BYTES (256 << 10)
/* How long a reader may take nothing, once collect has been asked to end. */
#define PATIENCE_NS (2 * NS_PER_SECOND)

bool paired_stream_init(struct paired_stream *stream, struct round_runner *runner,
                        const struct stream_settings *settings, struct error *error)
{
    *stream = (struct paired_stream){.runner = runner, .queue = write_queue_create(settings->compress)};
    bool is_file = settings->path && strcmp(settings->path, "-") != 0;
    /* Blocked and not ignored, so that the programs get them as collect did. A write then fails with an error. */
    sigset_t failed_writes;
    sigemptyset(&failed_writes);
    sigaddset(&failed_writes, SIGPIPE);
    sigaddset(&failed_writes, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &failed_writes, NULL);
    return destination_init(&stream->destination, is_file ? settings->path : NULL, error);
}

void paired_stream_deinit(struct paired_stream *stream)
{
    write_queue_destroy(stream->queue);
    destination_deinit(&stream->destination);
}

static bool wait_for_reader(struct paired_stream *stream, struct error *error)
{
    while (!write_queue_wait(stream->queue, PATIENCE_NS)) {
        if (stream->runner->signal_count > 1)
            return error_set(error, "interrupted before the reader had taken the whole recording");
        round_runner_poll(stream->runner);
    }
    return write_queue_check(stream->queue, error);
}

static size_t begin_mark(struct paired_stream *stream, struct buffer *mark)
{
    if (stream->destination.fd >= 0)
        write_queue_open(stream->queue, &stream->destination);
    perf_write_header(mark);
    return perf_fact_begin(mark, FACT_PAIR, 0);
}

static bool add_run(struct paired_stream *stream, enum side side, enum pairing pairing, struct error *error)
{
    const struct worker *worker = &stream->runner->workers[side];
    CLEANUP(buffer_deinit) struct buffer bytes = {0};
    size_t fact = begin_mark(stream, &bytes);
    perf_fact_number(&bytes, "round", stream->rounds + 1);
    perf_fact_text(&bytes, "side", side == SIDE_BEFORE ? SPAN("before") : SPAN("after"));
    perf_fact_text(&bytes, "pairing", pairing == PAIRING_TOGETHER ? SPAN("together") : SPAN("in-turn"));
    perf_fact_number(&bytes, "peak_rss_bytes", worker->report.peak_bytes);
    perf_fact_number(&bytes, "instructions", worker->report.instructions);
    perf_fact_end(&bytes, fact);
    while (bytes.size) {
        write_queue_write(stream->queue, buffer_span(&bytes));
        bytes.size = 0;
        ssize_t size = read(worker->recording, buffer_reserve(&bytes, COPY_BYTES), COPY_BYTES);
        if (size < 0)
            return error_system(error, errno, "cannot read a run back from its file in TMPDIR");
        bytes.size = (size_t)size;
        if (!wait_for_reader(stream, error))
            return false;
    }
    return true;
}

bool paired_stream_add_round(struct paired_stream *stream, enum pairing pairing, struct error *error)
{
    if (!add_run(stream, SIDE_BEFORE, pairing, error) || !add_run(stream, SIDE_AFTER, pairing, error))
        return false;
    stream->rounds++;
    return true;
}

bool paired_stream_finish(struct paired_stream *stream, const char *failure, struct error *error)
{
    CLEANUP(buffer_deinit) struct buffer mark = {0};
    size_t fact = begin_mark(stream, &mark);
    if (failure)
        perf_fact_text(&mark, "failure", span_of(failure));
    perf_fact_end(&mark, fact);
    write_queue_write(stream->queue, buffer_span(&mark));
    write_queue_close(stream->queue);
    return wait_for_reader(stream, error);
}
