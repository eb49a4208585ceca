/* A queue of bytes, and the thread that compresses and writes them, so that sampling never waits for a reader or a
 * disk. After a failure all further bytes are discarded. One thread may call these. */
#pragma once

#include "collect/stream/destination.h"
#include "formats/recording/embedding.h"

struct write_queue;

struct write_queue *write_queue_create(bool compress);
/* Abandons what has not been written. */
void write_queue_destroy(struct write_queue *queue);

/* Sends what follows to `destination`, which the queue takes over. */
void write_queue_open(struct write_queue *queue, struct destination *destination);
void write_queue_write(struct write_queue *queue, struct span bytes);
/* Writes the facts that embed this file. It is read later, through a copy of the descriptor. */
void write_queue_embed(struct write_queue *queue, int fd, enum file_role role, struct span key);
void write_queue_close(struct write_queue *queue);

size_t write_queue_queued_bytes(struct write_queue *queue);
/* Waits up to `timeout_ns` for the queue to empty, and says whether it has. */
bool write_queue_wait(struct write_queue *queue, uint64_t timeout_ns);
/* False once a write has failed or the reader has gone. */
bool write_queue_check(struct write_queue *queue, struct error *error);
