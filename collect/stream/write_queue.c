#include "collect/stream/write_queue.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>
#include <zstd.h>

#include "collect/system/loop.h"
#include "collect/system/scheduling.h"

/* Stack copies repeat so much that the fastest level shrinks them about as well as any. */
#define COMPRESSION_LEVEL 1

enum job_kind {
    JOB_OPEN,
    JOB_WRITE,
    JOB_EMBED,
    JOB_CLOSE,
};

struct job {
    struct job *next;
    enum job_kind kind;
    struct destination destination; /* JOB_OPEN */
    int fd;                         /* JOB_EMBED, whose bytes are the key */
    enum file_role role;
    size_t size;
    char bytes[];
};

struct write_queue {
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

static void lock(struct write_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
}

static void unlock(struct write_queue *queue)
{
    pthread_mutex_unlock(&queue->lock);
}

static bool fail_write(const struct destination *destination, int cause, struct error *error)
{
    if (cause == EPIPE)
        return error_set(error, "the reader of %s has gone", destination->name);
    return error_system(error, cause, "cannot write %s", destination->name);
}

static bool write_all(struct write_queue *queue, struct span bytes, struct error *error)
{
    int fd = queue->destination.fd;
    while (bytes.size && !queue->ending) {
        ssize_t size = write(fd, bytes.data, bytes.size);
        if (size >= 0)
            bytes = span_after(bytes, (size_t)size);
        else if (errno == EAGAIN)
            poll(&(struct pollfd){fd, POLLOUT, 0}, 1, -1);
        else if (errno != EINTR)
            return fail_write(&queue->destination, errno, error);
    }
    return true;
}

static bool write_compressed(struct write_queue *queue, struct span bytes, ZSTD_EndDirective directive,
                             struct error *error)
{
    char block[1 << 16];
    ZSTD_inBuffer in = {bytes.data, bytes.size, 0};
    for (size_t left = 1; left;) {
        ZSTD_outBuffer out = {block, sizeof block, 0};
        left = ZSTD_compressStream2(queue->compressor, &out, &in, directive);
        if (ZSTD_isError(left))
            return error_set(error, "cannot compress: %s", ZSTD_getErrorName(left));
        if (!write_all(queue, (struct span){block, out.pos}, error))
            return false;
    }
    return true;
}

/* Flushing each round lets fold keep up, and a killed collect leave a readable file. */
static bool write_records(struct write_queue *queue, struct span bytes, struct error *error)
{
    return queue->compressor ? write_compressed(queue, bytes, ZSTD_e_flush, error) : write_all(queue, bytes, error);
}

struct file_writing {
    struct write_queue *queue;
    struct error *error;
};

static bool write_part_of_file(void *context, struct span records)
{
    const struct file_writing *writing = context;
    return write_records(writing->queue, records, writing->error) && !writing->queue->ending;
}

static bool do_job(struct write_queue *queue, const struct job *job, struct error *error)
{
    struct span bytes = {job->bytes, job->size};
    if (job->kind == JOB_OPEN)
        return destination_begin(&queue->destination, error);
    if (job->kind == JOB_WRITE)
        return write_records(queue, bytes, error);
    if (job->kind == JOB_EMBED)
        return embedding_write(job->fd, job->role, bytes, write_part_of_file, &(struct file_writing){queue, error}) ||
               queue->ending;
    if (queue->compressor && !write_compressed(queue, bytes, ZSTD_e_end, error))
        return false;
    /* A network file system may report a failed write only on close, and it does so for any copy of the descriptor. */
    int copy = dup(queue->destination.fd);
    return copy < 0 || close(copy) == 0 || fail_write(&queue->destination, errno, error);
}

static void destroy_job(struct job *job)
{
    destination_deinit(&job->destination);
    if (job->kind == JOB_EMBED && job->fd >= 0)
        close(job->fd);
    free(job);
}

/* Called with the lock held. */
static void run_first_job(struct write_queue *queue)
{
    struct job *job = queue->first;
    if (job->kind == JOB_OPEN) {
        queue->destination = job->destination;
        job->destination = DESTINATION_NONE;
    }
    if (!queue->failed) {
        struct error error;
        unlock(queue);
        scheduling_follow_main_thread();
        bool done = do_job(queue, job, &error);
        lock(queue);
        if (!done && !queue->failed) {
            queue->failed = true;
            queue->error = error;
        }
    }
    if (job->kind == JOB_CLOSE)
        destination_deinit(&queue->destination);
    queue->first = job->next;
    queue->queued_bytes -= job->size;
    destroy_job(job);
}

static void *run_jobs(void *context)
{
    struct write_queue *queue = context;
    lock(queue);
    while (!queue->ending) {
        if (queue->first) {
            run_first_job(queue);
        } else {
            pthread_cond_broadcast(&queue->changed);
            pthread_cond_wait(&queue->changed, &queue->lock);
        }
    }
    unlock(queue);
    return NULL;
}

struct write_queue *write_queue_create(bool compress)
{
    struct write_queue *queue = memory_alloc(1, sizeof *queue);
    queue->destination = DESTINATION_NONE;
    pthread_mutex_init(&queue->lock, NULL);
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&queue->changed, &attributes);
    pthread_condattr_destroy(&attributes);
    if (compress) {
        queue->compressor = ZSTD_createCCtx();
        if (!queue->compressor)
            memory_exhausted();
        ZSTD_CCtx_setParameter(queue->compressor, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
    }
    return queue;
}

static void on_interruption(int number)
{
    (void)number;
}

/* The thread may be in a write that will never end. SIGPIPE, which is otherwise ignored, gets it out. */
static void end_thread(struct write_queue *queue)
{
    struct sigaction before;
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = on_interruption}, &before);
    lock(queue);
    queue->ending = true;
    bool is_busy = queue->first != NULL;
    pthread_cond_broadcast(&queue->changed);
    unlock(queue);
    if (is_busy)
        for (; pthread_tryjoin_np(queue->thread, NULL) == EBUSY; usleep(1000))
            pthread_kill(queue->thread, SIGPIPE);
    else
        pthread_join(queue->thread, NULL);
    sigaction(SIGPIPE, &before, NULL);
}

void write_queue_destroy(struct write_queue *queue)
{
    if (!queue)
        return;
    if (queue->has_thread)
        end_thread(queue);
    while (queue->first) {
        struct job *job = queue->first;
        queue->first = job->next;
        destroy_job(job);
    }
    destination_deinit(&queue->destination);
    ZSTD_freeCCtx(queue->compressor);
    pthread_cond_destroy(&queue->changed);
    pthread_mutex_destroy(&queue->lock);
    free(queue);
}

/* Late, so that the program is forked from a process of one thread. Signals from outside go to the main thread. */
static void start_thread(struct write_queue *queue)
{
    sigset_t all, before;
    sigfillset(&all);
    sigdelset(&all, SIGPIPE);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int cause = pthread_create(&queue->thread, NULL, run_jobs, queue);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    queue->has_thread = cause == 0;
    if (cause)
        queue->failed = !error_system(&queue->error, cause, "cannot start the thread that writes the recording");
}

static void add_job(struct write_queue *queue, const struct job *head, struct span bytes)
{
    struct job *job = memory_resize(NULL, 1, sizeof *job + bytes.size);
    *job = *head;
    job->size = bytes.size;
    memcpy(job->bytes, bytes.data, bytes.size);
    lock(queue);
    *(queue->first ? &queue->last->next : &queue->first) = job;
    queue->last = job;
    queue->queued_bytes += bytes.size;
    if (!queue->has_thread && !queue->failed)
        start_thread(queue);
    unlock(queue);
    pthread_cond_broadcast(&queue->changed);
}

void write_queue_open(struct write_queue *queue, struct destination *destination)
{
    add_job(queue, &(struct job){.kind = JOB_OPEN, .destination = *destination}, SPAN(""));
    *destination = DESTINATION_NONE;
}

void write_queue_write(struct write_queue *queue, struct span bytes)
{
    if (bytes.size)
        add_job(queue, &(struct job){.kind = JOB_WRITE, .destination = DESTINATION_NONE}, bytes);
}

void write_queue_embed(struct write_queue *queue, int fd, enum file_role role, struct span key)
{
    int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    add_job(queue, &(struct job){.kind = JOB_EMBED, .destination = DESTINATION_NONE, .fd = copy, .role = role}, key);
}

void write_queue_close(struct write_queue *queue)
{
    add_job(queue, &(struct job){.kind = JOB_CLOSE, .destination = DESTINATION_NONE}, SPAN(""));
}

size_t write_queue_queued_bytes(struct write_queue *queue)
{
    lock(queue);
    size_t size = queue->queued_bytes;
    unlock(queue);
    return size;
}

bool write_queue_wait(struct write_queue *queue, uint64_t timeout_ns)
{
    struct timespec deadline = clock_to_timespec(loop_now() + timeout_ns);
    lock(queue);
    while (queue->has_thread && queue->first && pthread_cond_timedwait(&queue->changed, &queue->lock, &deadline) == 0)
        continue;
    bool empty = !queue->has_thread || !queue->first;
    unlock(queue);
    return empty;
}

bool write_queue_check(struct write_queue *queue, struct error *error)
{
    lock(queue);
    /* An idle target causes no write that would find this out. */
    if (!queue->failed && !queue->first && destination_is_abandoned(&queue->destination))
        queue->failed = !fail_write(&queue->destination, EPIPE, &queue->error);
    bool failed = queue->failed;
    if (failed)
        *error = queue->error;
    unlock(queue);
    return !failed;
}
