#include "formats/core/text/chunks.h"

#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "formats/core/buffer.h"
#include "formats/core/limits.h"

enum {
    /* Enough for the others to go on while one worker is off its processor. */
    SLOTS_PER_WORKER = 4,
    /* The demangler needs this much, whatever the limit that threads would inherit. */
    STACK_BYTES = 8 << 20,
};

struct slot {
    struct chunk chunk;
    struct buffer storage;
    bool parsed;
};

/* There are no fixed roles. A free worker commits if it can, else reads and parses; one that waits for a pipe is, for
 * that time, the reader thread. `lock` guards all that changes, but for what `reading` and `committing` hand out. */
struct pipeline {
    struct input *input;
    const struct chunk_reader *reader;
    struct slot *slots;
    unsigned slot_count;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    uint64_t taken, committed;
    bool reading, committing, ended, too_long, failed;
    struct error *error;
};

struct worker {
    struct pipeline *pipeline;
    unsigned index;
    pthread_t thread;
};

unsigned chunks_workers(unsigned threads)
{
    return threads < 1 ? 1 : threads > CHUNK_MAX_WORKERS ? CHUNK_MAX_WORKERS : threads;
}

unsigned chunks_slots(unsigned threads)
{
    return threads <= 1 ? 1 : chunks_workers(threads) * SLOTS_PER_WORKER;
}

static struct span keep(struct slot *slot, struct span text)
{
    slot->storage.size = 0;
    char *copy = buffer_reserve(&slot->storage, text.size + CHUNK_OVERREAD);
    memcpy(copy, text.data, text.size);
    memset(copy + text.size, 0, CHUNK_OVERREAD);
    return (struct span){copy, text.size};
}

static bool read_chunk(const struct pipeline *pipeline, struct slot *slot)
{
    for (size_t wanted = CHUNK_BYTES; wanted <= LIMIT_LINE_BYTES; wanted *= 2) {
        struct span bytes = input_peek(pipeline->input, wanted + 1);
        bool is_last = bytes.size <= wanted;
        /* The last record of a compressed file that was cut may have lost frames or digits. */
        bool is_whole = is_last && !input_was_cut(pipeline->input);
        size_t size =
            is_whole ? bytes.size : pipeline->reader->cut(pipeline->reader->context, span_head(bytes, wanted));
        if (size == 0 && !is_last)
            continue;
        bool in_place = input_is_in_memory(pipeline->input) && bytes.size - size >= CHUNK_OVERREAD;
        slot->chunk.text = in_place ? span_head(bytes, size) : keep(slot, span_head(bytes, size));
        slot->chunk.is_last = is_last;
        input_skip(pipeline->input, size);
        return true;
    }
    return false;
}

/* These two are called with the lock held, and drop it while they work. */
static void read_and_parse(struct pipeline *pipeline, unsigned worker)
{
    unsigned index = (unsigned)(pipeline->taken % pipeline->slot_count);
    struct slot *slot = &pipeline->slots[index];
    slot->chunk = (struct chunk){.worker = worker, .slot = index};
    pipeline->reading = true;
    pthread_mutex_unlock(&pipeline->lock);
    bool was_read = read_chunk(pipeline, slot);

    pthread_mutex_lock(&pipeline->lock);
    pipeline->reading = false;
    pipeline->too_long = !was_read;
    pipeline->ended = !was_read || slot->chunk.is_last;
    pipeline->taken += was_read;
    pthread_cond_broadcast(&pipeline->changed);
    if (!was_read)
        return;
    pthread_mutex_unlock(&pipeline->lock);
    pipeline->reader->parse(pipeline->reader->context, &slot->chunk);

    pthread_mutex_lock(&pipeline->lock);
    slot->parsed = true;
}

static void commit(struct pipeline *pipeline, struct slot *slot)
{
    pipeline->committing = true;
    pthread_mutex_unlock(&pipeline->lock);
    bool done = pipeline->reader->commit(pipeline->reader->context, &slot->chunk, pipeline->error);
    if (slot->storage.capacity > 8 * (size_t)CHUNK_BYTES)
        buffer_deinit(&slot->storage);

    pthread_mutex_lock(&pipeline->lock);
    pipeline->committing = slot->parsed = false;
    pipeline->failed = !done;
    pipeline->committed++;
    pthread_cond_broadcast(&pipeline->changed);
}

static void *work(void *argument)
{
    const struct worker *worker = argument;
    struct pipeline *pipeline = worker->pipeline;
    pthread_mutex_lock(&pipeline->lock);
    while (!pipeline->failed && !(pipeline->ended && pipeline->committed == pipeline->taken)) {
        struct slot *oldest = &pipeline->slots[pipeline->committed % pipeline->slot_count];
        if (oldest->parsed && !pipeline->committing)
            commit(pipeline, oldest);
        else if (!pipeline->ended && !pipeline->reading && pipeline->taken - pipeline->committed < pipeline->slot_count)
            read_and_parse(pipeline, worker->index);
        else
            pthread_cond_wait(&pipeline->changed, &pipeline->lock);
    }
    pthread_mutex_unlock(&pipeline->lock);
    return NULL;
}

/* glibc reserves 64 MiB of addresses for each thread's heap, which a cap such as `ulimit -v` counts as used. */
static void share_heap_under_cap(void)
{
#ifdef M_ARENA_MAX
    struct rlimit cap;
    if (getrlimit(RLIMIT_AS, &cap) == 0 && cap.rlim_cur != RLIM_INFINITY)
        mallopt(M_ARENA_MAX, 1);
#endif
}

/* Where threads are refused, fewer do the same work. */
static void run_workers(struct pipeline *pipeline, unsigned wanted)
{
    struct worker workers[CHUNK_MAX_WORKERS] = {{.pipeline = pipeline}};
    share_heap_under_cap();
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    unsigned count = 1;
    for (; count < wanted; count++) {
        workers[count] = (struct worker){.pipeline = pipeline, .index = count};
        if (pthread_create(&workers[count].thread, &attributes, work, &workers[count]) != 0)
            break;
    }
    pthread_attr_destroy(&attributes);
    work(&workers[0]);
    for (unsigned i = 1; i < count; i++)
        pthread_join(workers[i].thread, NULL);
}

bool chunks_read(struct input *input, const struct chunk_reader *reader, unsigned threads, struct error *error)
{
    struct pipeline pipeline = {
        .input = input,
        .reader = reader,
        .slots = memory_alloc(chunks_slots(threads), sizeof(struct slot)),
        .slot_count = chunks_slots(threads),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
        .error = error,
    };
    run_workers(&pipeline, input_peek(input, CHUNK_BYTES + 1).size > CHUNK_BYTES ? chunks_workers(threads) : 1);
    for (unsigned i = 0; i < pipeline.slot_count; i++)
        buffer_deinit(&pipeline.slots[i].storage);
    free(pipeline.slots);
    if (pipeline.too_long && !pipeline.failed)
        return error_set(error, "the line or sample at byte %ju is longer than the limit of %zu MiB",
                         (uintmax_t)input_offset(input), LIMIT_LINE_BYTES >> 20);
    return !pipeline.failed;
}
