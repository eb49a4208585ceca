#include "collect/engines/perf/followers.h"

#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/uio.h>
#include <unistd.h>

#include "collect/engines/perf/sample.h"
#include "collect/stream/records.h"
#include "collect/system/scheduling.h"
#include "formats/core/arch/arch.h"
#include "formats/core/cursor.h"

/* What O_ASYNC sends. */
#define WAKE_SIGNAL SIGIO
#define COMPARED_BYTES 2048
/* By then, a thread that kept its CPU may have gone on to wait for something. */
#define PROMPT_NS 100000
#define TOO_LATE_NS (20 * NS_PER_MS)

struct capture_head {
    uint64_t time;
    uint32_t tid, size;
};

struct follower {
    struct followers *all;
    size_t ring;
    pthread_t thread;
    pid_t tid;            /* 0 if it could not start */
    pthread_mutex_t lock; /* guards the rest */
    uint64_t position;    /* in the ring */
    struct buffer captures, scratch;
};

struct followers {
    struct run *run;
    const struct rings *rings;
    followers_attr_of *attr_of;
    const void *context;
    ARRAY(int) descriptors;
    int drain_request;
    sem_t started;
    bool ends;
    struct buffer collected;
    struct cursor unclaimed;
    struct follower of_ring[];
};

static bool has_same_stack(pid_t tid, uint64_t sp, struct span copy)
{
    char now[COMPARED_BYTES];
    copy = span_head(copy, sizeof now);
    struct iovec local = {now, copy.size}, remote = {(void *)sp, copy.size};
    return copy.size && process_vm_readv(tid, &local, 1, &remote, 1, 0) == (ssize_t)copy.size &&
           memcmp(now, copy.data, copy.size) == 0;
}

/* A call that it has made since would not show in the stack above `sp`. The file is "running", or ends in SP and PC. */
static bool waits_elsewhere(const struct runtime_thread *thread, uint64_t sp, bool *is_blocked)
{
    CLEANUP(buffer_deinit) struct buffer call = {0};
    char here[32];
    snprintf(here, sizeof here, " 0x%jx 0x", (uintmax_t)sp);
    if (!procfs_read(&call, "/proc/%d/task/%d/syscall", thread->pid, thread->tid))
        return true;
    *is_blocked = !span_starts_with(buffer_span(&call), SPAN("running"));
    return *is_blocked && !strstr(buffer_text(&call), here);
}

static bool is_as_sampled(const struct runtime_thread *thread, const struct perf_event_attr *attr,
                          const struct perf_sample_fields *sample, uint64_t delay)
{
    if (!sample->registers)
        return false;
    uint64_t sp = sample->registers[arch_perf_index(arch_of_host(), attr->sample_regs_user, SLOT_SP)];
    bool is_blocked = false;
    if (!has_same_stack(thread->tid, sp, sample->stack) ||
        (delay > PROMPT_NS && waits_elsewhere(thread, sp, &is_blocked)))
        return false;
    return is_blocked || delay < TOO_LATE_NS;
}

static void capture(struct follower *follower, const struct perf_event_header *record)
{
    const struct followers *all = follower->all;
    const struct perf_event_attr *attr = all->attr_of(all->context, ((const struct sample_head *)record)->id);
    if (!attr || !attr->sample_stack_user)
        return;
    struct perf_sample_fields sample;
    sample_parse(attr, record, &sample);
    struct runtime_thread thread = {(pid_t)sample.origin.pid, (pid_t)sample.origin.tid, THREAD_DISPLACED};
    struct buffer *out = &follower->captures;
    struct capture_head head = {sample.origin.time, sample.origin.tid, 0};
    size_t start = out->size + sizeof head;
    uint64_t delay = counter_growth(sample.origin.time, loop_now());
    buffer_append(out, &head, sizeof head);
    runtimes_capture(all->run->runtimes, &thread, out);
    if (out->size > start && !is_as_sampled(&thread, attr, &sample, delay)) {
        out->size = start;
        thread.state = THREAD_MOVED;
        runtimes_capture(all->run->runtimes, &thread, out);
    }
    head.size = (uint32_t)(out->size - start);
    memcpy(out->data + start - sizeof head, &head, sizeof head);
}

/* Needs the lock. The drain frees nothing past `position`. Returns whether one is due: the ring is filling, or a
 * runtime may want to hear of a new process. */
static bool catch_up(struct follower *follower)
{
    const struct rings *rings = follower->all->rings;
    bool has_news = false;
    for (uint64_t head = rings_head(rings, follower->ring); follower->position != head;) {
        const struct perf_event_header *record =
            rings_record(rings, follower->ring, follower->position, &follower->scratch);
        if (record->type == PERF_RECORD_SAMPLE)
            capture(follower, record);
        has_news |= record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_MMAP2;
        follower->position += record->size;
    }
    return has_news || follower->position - rings_tail(rings, follower->ring) > rings->size / 4;
}

static void settle_on_cpu(int cpu)
{
    cpu_set_t *set = CPU_ALLOC(cpu + 1);
    size_t size = CPU_ALLOC_SIZE(cpu + 1);
    CPU_ZERO_S(size, set);
    CPU_SET_S(cpu, size, set);
    sched_setaffinity(0, size, set);
    CPU_FREE(set);
    scheduling_ask_for_short_slices();
    /* Always, despite the price that urgency.h describes: a capture that comes late is lost. */
    scheduling_ask_for_niceness(SCHEDULING_MOST_URGENT);
}

static void *follow(void *context)
{
    struct follower *follower = context;
    struct followers *all = follower->all;
    follower->tid = gettid();
    sem_post(&all->started);
    pthread_setname_np(pthread_self(), "follower");
    settle_on_cpu(all->rings->all.items[follower->ring].cpu);
    sigset_t wake;
    sigemptyset(&wake);
    sigaddset(&wake, WAKE_SIGNAL);
    while (!__atomic_load_n(&all->ends, __ATOMIC_ACQUIRE)) {
        sigwaitinfo(&wake, NULL);
        pthread_mutex_lock(&follower->lock);
        bool needs_drain = catch_up(follower);
        pthread_mutex_unlock(&follower->lock);
        if (needs_drain)
            eventfd_write(all->drain_request, 1);
    }
    return NULL;
}

static void on_drain_request(void *context)
{
    struct followers *followers = context;
    eventfd_t count;
    eventfd_read(followers->drain_request, &count);
    loop_request_drain(followers->run->loop);
}

struct followers *followers_create(struct run *run, const struct rings *rings, followers_attr_of *attr_of,
                                   const void *context)
{
    int drain_request = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (drain_request < 0)
        return NULL;
    struct followers *followers = memory_alloc(1, sizeof *followers + rings->all.count * sizeof(struct follower));
    *followers = (struct followers){run, rings, attr_of, context, .drain_request = drain_request};
    loop_watch(run->loop, drain_request, on_drain_request, followers);
    sem_init(&followers->started, 0, 0);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    size_t count = 0;
    for (size_t i = 0; i < rings->all.count; i++) {
        struct follower *follower = &followers->of_ring[i];
        *follower = (struct follower){.all = followers, .ring = i, .position = rings_tail(rings, i)};
        pthread_mutex_init(&follower->lock, NULL);
        count += pthread_create(&follower->thread, NULL, follow, follower) == 0;
    }
    while (count)
        count -= sem_wait(&followers->started) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return followers;
}

void followers_add_event(struct followers *followers, const struct counters *counters)
{
    for (size_t i = 0; i < counters->open.count; i++) {
        int fd = counters->open.items[i].fd;
        struct f_owner_ex owner = {F_OWNER_TID, followers->of_ring[counters->open.items[i].cpu].tid};
        if (owner.pid && fcntl(fd, F_SETOWN_EX, &owner) == 0 && fcntl(fd, F_SETFL, O_ASYNC) == 0)
            ARRAY_PUSH(&followers->descriptors, fd);
    }
}

void followers_destroy(struct followers *followers)
{
    if (!followers)
        return;
    for (size_t i = 0; i < followers->descriptors.count; i++)
        fcntl(followers->descriptors.items[i], F_SETFL, 0);
    __atomic_store_n(&followers->ends, true, __ATOMIC_RELEASE);
    for (size_t i = 0; i < followers->rings->all.count; i++) {
        struct follower *follower = &followers->of_ring[i];
        if (follower->tid) {
            pthread_kill(follower->thread, WAKE_SIGNAL);
            pthread_join(follower->thread, NULL);
        }
        pthread_mutex_destroy(&follower->lock);
        buffer_deinit(&follower->captures);
        buffer_deinit(&follower->scratch);
    }
    loop_unwatch(followers->run->loop, followers->drain_request);
    close(followers->drain_request);
    sem_destroy(&followers->started);
    buffer_deinit(&followers->collected);
    free(followers->descriptors.items);
    free(followers);
}

uint64_t followers_collect(struct followers *followers, size_t ring)
{
    struct follower *follower = &followers->of_ring[ring];
    pthread_mutex_lock(&follower->lock);
    catch_up(follower);
    struct buffer captures = follower->captures;
    follower->captures = followers->collected;
    follower->captures.size = 0;
    uint64_t position = follower->position;
    pthread_mutex_unlock(&follower->lock);
    followers->collected = captures;
    followers->unclaimed = cursor_over(buffer_span(&captures));
    return position;
}

struct span followers_capture(struct followers *followers, uint32_t tid, uint64_t time)
{
    struct cursor cursor = followers->unclaimed;
    struct capture_head head = {cursor_u64(&cursor), 0, 0};
    head.tid = cursor_u32(&cursor);
    struct span bytes = cursor_bytes(&cursor, cursor_u32(&cursor));
    if (cursor.failed || head.time != time || head.tid != tid)
        return SPAN("");
    followers->unclaimed = cursor;
    return bytes;
}
