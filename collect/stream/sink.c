#include "collect/stream/sink.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>
#include <zstd.h>

#include "collect/loop.h"

/* Stack copies repeat so much that the fastest level shrinks them about as well as any. */
#define COMPRESSION_LEVEL 1

enum job_kind {
    JOB_OPEN,
    JOB_WRITE,
    JOB_CLOSE,
};

struct job {
    struct job *next;
    enum job_kind kind;
    struct destination destination; /* JOB_OPEN */
    size_t size;
    char bytes[];
};

struct sink {
    pthread_t thread;
    bool has_thread;
    ZSTD_CCtx *compressor;
    _Atomic bool ending;

    pthread_mutex_t lock; /* for all that follows */
    pthread_cond_t changed;
    struct job *first, *last; /* a job stays queued while it is being done */
    size_t queued_bytes;
    struct destination destination; /* only the thread changes it */
    bool failed;
    struct error error;
};

static void lock(struct sink *sink)
{
    pthread_mutex_lock(&sink->lock);
}

static void unlock(struct sink *sink)
{
    pthread_mutex_unlock(&sink->lock);
}

static bool fail_write(const struct destination *destination, int cause, struct error *error)
{
    if (cause == EPIPE)
        return error_set(error, "the reader of %s has gone", destination->name);
    return error_system(error, cause, "cannot write %s", destination->name);
}

static bool write_all(struct sink *sink, struct span bytes, struct error *error)
{
    int fd = sink->destination.fd;
    while (bytes.size && !sink->ending) {
        ssize_t size = write(fd, bytes.data, bytes.size);
        if (size >= 0)
            bytes = span_after(bytes, (size_t)size);
        else if (errno == EAGAIN)
            poll(&(struct pollfd){fd, POLLOUT, 0}, 1, -1);
        else if (errno != EINTR)
            return fail_write(&sink->destination, errno, error);
    }
    return true;
}

static bool write_compressed(struct sink *sink, struct span bytes, ZSTD_EndDirective directive, struct error *error)
{
    char block[1 << 16];
    ZSTD_inBuffer in = {bytes.data, bytes.size, 0};
    for (size_t left = 1; left;) {
        ZSTD_outBuffer out = {block, sizeof block, 0};
        left = ZSTD_compressStream2(sink->compressor, &out, &in, directive);
        if (ZSTD_isError(left))
            return error_set(error, "cannot compress: %s", ZSTD_getErrorName(left));
        if (!write_all(sink, (struct span){block, out.pos}, error))
            return false;
    }
    return true;
}

static bool do_job(struct sink *sink, const struct job *job, struct error *error)
{
    struct span bytes = {job->bytes, job->size};
    if (job->kind == JOB_OPEN)
        return destination_begin(&sink->destination, error);
    /* Flushing each round lets fold keep up, and a killed collect leave a readable file. */
    if (sink->compressor && !write_compressed(sink, bytes, job->kind == JOB_CLOSE ? ZSTD_e_end : ZSTD_e_flush, error))
        return false;
    if (job->kind == JOB_WRITE)
        return sink->compressor || write_all(sink, bytes, error);
    /* A network file system may report a failed write only on close, and it does so for any copy of the descriptor. */
    int copy = dup(sink->destination.fd);
    return copy < 0 || close(copy) == 0 || fail_write(&sink->destination, errno, error);
}

/* Called with the lock held. */
static void run_first_job(struct sink *sink)
{
    struct job *job = sink->first;
    if (job->kind == JOB_OPEN) {
        sink->destination = job->destination;
        job->destination = DESTINATION_NONE;
    }
    if (!sink->failed) {
        struct error error;
        unlock(sink);
        bool done = do_job(sink, job, &error);
        lock(sink);
        if (!done && !sink->failed) {
            sink->failed = true;
            sink->error = error;
        }
    }
    if (job->kind == JOB_CLOSE)
        destination_deinit(&sink->destination);
    sink->first = job->next;
    sink->queued_bytes -= job->size;
    free(job);
}

static void *run_jobs(void *context)
{
    struct sink *sink = context;
    lock(sink);
    while (!sink->ending) {
        if (sink->first) {
            run_first_job(sink);
        } else {
            pthread_cond_broadcast(&sink->changed);
            pthread_cond_wait(&sink->changed, &sink->lock);
        }
    }
    unlock(sink);
    return NULL;
}

struct sink *sink_create(bool compress)
{
    struct sink *sink = memory_alloc(1, sizeof *sink);
    sink->destination = DESTINATION_NONE;
    pthread_mutex_init(&sink->lock, NULL);
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&sink->changed, &attributes);
    pthread_condattr_destroy(&attributes);
    if (compress) {
        sink->compressor = ZSTD_createCCtx();
        if (!sink->compressor)
            memory_exhausted();
        ZSTD_CCtx_setParameter(sink->compressor, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
    }
    return sink;
}

static void on_interruption(int number)
{
    (void)number;
}

/* The thread may be in a write that will never end. SIGPIPE, which is otherwise ignored, gets it out. */
static void end_thread(struct sink *sink)
{
    struct sigaction before;
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = on_interruption}, &before);
    lock(sink);
    sink->ending = true;
    bool is_busy = sink->first != NULL;
    pthread_cond_broadcast(&sink->changed);
    unlock(sink);
    if (is_busy)
        for (; pthread_tryjoin_np(sink->thread, NULL) == EBUSY; usleep(1000))
            pthread_kill(sink->thread, SIGPIPE);
    else
        pthread_join(sink->thread, NULL);
    sigaction(SIGPIPE, &before, NULL);
}

void sink_destroy(struct sink *sink)
{
    if (!sink)
        return;
    if (sink->has_thread)
        end_thread(sink);
    while (sink->first) {
        struct job *job = sink->first;
        sink->first = job->next;
        destination_deinit(&job->destination);
        free(job);
    }
    destination_deinit(&sink->destination);
    ZSTD_freeCCtx(sink->compressor);
    pthread_cond_destroy(&sink->changed);
    pthread_mutex_destroy(&sink->lock);
    free(sink);
}

/* Late, so that the program is forked from a process of one thread. Signals from outside go to the main thread. */
static void start_thread(struct sink *sink)
{
    sigset_t all, before;
    sigfillset(&all);
    sigdelset(&all, SIGPIPE);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int cause = pthread_create(&sink->thread, NULL, run_jobs, sink);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    sink->has_thread = cause == 0;
    if (cause)
        sink->failed = !error_system(&sink->error, cause, "cannot start the thread that writes the recording");
}

static void add_job(struct sink *sink, enum job_kind kind, struct destination destination, struct span bytes)
{
    struct job *job = memory_resize(NULL, 1, sizeof *job + bytes.size);
    *job = (struct job){.kind = kind, .destination = destination, .size = bytes.size};
    memcpy(job->bytes, bytes.data, bytes.size);
    lock(sink);
    *(sink->first ? &sink->last->next : &sink->first) = job;
    sink->last = job;
    sink->queued_bytes += bytes.size;
    if (!sink->has_thread && !sink->failed)
        start_thread(sink);
    unlock(sink);
    pthread_cond_broadcast(&sink->changed);
}

void sink_open(struct sink *sink, struct destination *destination)
{
    add_job(sink, JOB_OPEN, *destination, SPAN(""));
    *destination = DESTINATION_NONE;
}

void sink_write(struct sink *sink, struct span bytes)
{
    if (bytes.size)
        add_job(sink, JOB_WRITE, DESTINATION_NONE, bytes);
}

void sink_close(struct sink *sink)
{
    add_job(sink, JOB_CLOSE, DESTINATION_NONE, SPAN(""));
}

size_t sink_queued_bytes(struct sink *sink)
{
    lock(sink);
    size_t size = sink->queued_bytes;
    unlock(sink);
    return size;
}

bool sink_wait(struct sink *sink, uint64_t timeout_ns)
{
    struct timespec deadline = clock_to_timespec(loop_now() + timeout_ns);
    lock(sink);
    while (sink->has_thread && sink->first && pthread_cond_timedwait(&sink->changed, &sink->lock, &deadline) == 0)
        continue;
    bool empty = !sink->has_thread || !sink->first;
    unlock(sink);
    return empty;
}

bool sink_check(struct sink *sink, struct error *error)
{
    lock(sink);
    /* An idle target causes no write that would find this out. */
    if (!sink->failed && !sink->first && destination_is_abandoned(&sink->destination))
        sink->failed = !fail_write(&sink->destination, EPIPE, &sink->error);
    bool failed = sink->failed;
    if (failed)
        *error = sink->error;
    unlock(sink);
    return !failed;
}
