/* Writes a paired recording: each run's ordinary recording after a mark that says whose it is, and a last mark (see
 * FACT_PAIR in formats/recording/layout.h). Every function waits until the reader has taken what it wrote, so fold does
 * its work between the rounds and not during them. */
#pragma once

#include "collect/run/pair/round.h"
#include "collect/stream/stream.h"
#include "collect/stream/write_queue.h"

struct paired_stream {
    struct round_runner *runner;
    struct destination destination; /* until the queue takes it */
    struct write_queue *queue;
    uint64_t rounds;
};

/* Leaves an existing file as it is until the first round. Call paired_stream_deinit even after a failure. */
bool paired_stream_init(struct paired_stream *stream, struct round_runner *runner,
                        const struct stream_settings *settings, struct error *error);
void paired_stream_deinit(struct paired_stream *stream);
/* Adds the runner's last round. */
bool paired_stream_add_round(struct paired_stream *stream, enum pairing pairing, struct error *error);
/* With a `failure`, fold will refuse the recording and say why. */
bool paired_stream_finish(struct paired_stream *stream, const char *failure, struct error *error);
