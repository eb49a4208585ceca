/* Reads text on several threads. The input is cut into chunks of whole records. Any thread parses a chunk into a batch,
 * and the batches are then committed one at a time, in the input's order. The cuts depend on the bytes alone, so the
 * result is the same for every number of threads, and for a file and a pipe. */
#pragma once

#include "formats/core/input.h"

enum {
    CHUNK_BYTES = 256 << 10,
    CHUNK_OVERREAD = 64, /* bytes after a chunk that may be read, and mean nothing */
    CHUNK_MAX_WORKERS = 16,
    /* What the workers' caches may hold together. A worker that has its share starts afresh. */
    CHUNK_CACHE_BYTES = 96 << 20,
};

struct chunk {
    struct span text; /* valid until the chunk has been committed */
    bool is_last;
    unsigned worker; /* below chunks_workers; one worker's chunks are parsed in order */
    unsigned slot;   /* below chunks_slots: where to keep the batch until it has been committed */
};

struct chunk_reader {
    void *context;
    /* The size of the whole records at the front of `text`, which more follows; 0 if there are none. */
    size_t (*cut)(const void *context, struct span text);
    void (*parse)(void *context, const struct chunk *chunk);
    bool (*commit)(void *context, const struct chunk *chunk, struct error *error);
};

unsigned chunks_workers(unsigned threads);
unsigned chunks_slots(unsigned threads);
/* Consumes the input. Stops at the first commit that fails, and at a record longer than LIMIT_LINE_BYTES. */
bool chunks_read(struct input *input, const struct chunk_reader *reader, unsigned threads, struct error *error);
