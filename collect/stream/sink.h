/* A queue of bytes, and the thread that compresses and writes them, so that sampling never waits for a reader or a
 * disk. After a failure all further bytes are discarded. One thread may call these. */
#pragma once

#include "collect/stream/destination.h"
#include "formats/core/span.h"

struct sink;

struct sink *sink_create(bool compress);
/* Abandons what has not been written. */
void sink_destroy(struct sink *sink);

/* Sends what follows to `destination`, which the sink takes over. */
void sink_open(struct sink *sink, struct destination *destination);
void sink_write(struct sink *sink, struct span bytes);
void sink_close(struct sink *sink);

size_t sink_queued_bytes(struct sink *sink);
/* Waits up to `timeout_ns` for the queue to empty, and says whether it has. */
bool sink_wait(struct sink *sink, uint64_t timeout_ns);
/* False once a write has failed or the reader has gone. */
bool sink_check(struct sink *sink, struct error *error);
