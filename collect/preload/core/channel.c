#include "collect/preload/core/channel.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collect/preload/core/raw.h"

/* Not getenv, which some programs, such as bash, replace with one that is not ready yet. */
static const char *find_variable(void)
{
    static const char prefix[] = SHARED_VARIABLE "=";
    for (char **entry = environ; *entry; entry++)
        if (strncmp(*entry, prefix, sizeof prefix - 1) == 0)
            return *entry + sizeof prefix - 1;
    return NULL;
}

/* The one failure that collect cannot learn of, so the library must tell it. */
static void tell_of_refusal(void)
{
    static const char text[] = "collect: warning: a process is not recorded: it was started as another user, or in a "
                               "sandbox. Run collect inside the command that does that\n";
    syscall(SYS_write, STDERR_FILENO, text, sizeof text - 1);
}

static int open_shared(const char *value)
{
    char path[64] = "", link[128] = "";
    const char *name = strchr(value, ':');
    if (!name || (size_t)(name - value) >= sizeof path)
        return -1;
    memcpy(path, value, (size_t)(name - value));
    if (syscall(SYS_readlinkat, AT_FDCWD, path, link, sizeof link - 1) < 0)
        return -1;
    return strstr(link, name) ? raw_open(path, O_RDWR) : -1;
}

bool channel_attach(struct channel *channel)
{
    const char *value = find_variable();
    if (!value)
        return false;
    errno = 0;
    int fd = open_shared(value);
    if (fd < 0) {
        if (errno == EACCES || errno == EPERM)
            tell_of_refusal();
        return false;
    }
    long address =
        syscall(SYS_mmap, NULL, sizeof(struct shared), (long)(PROT_READ | PROT_WRITE), (long)MAP_SHARED, (long)fd, 0L);
    raw_close(fd);
    if (address == -1)
        return false;
    channel->shared = (struct shared *)address;
    madvise(channel->shared, sizeof(struct shared), MADV_DONTDUMP);
    if (channel->shared->version == SHARED_VERSION)
        return true;
    channel_report(channel, PROBLEM_OTHER_VERSION);
    return false;
}

void channel_begin_image(struct channel *channel, bool forked)
{
    struct message_start start = {.pid = (uint32_t)getpid(), .forked = forked};
    prctl(PR_GET_NAME, start.name);
    channel->image = atomic_fetch_add(&channel->shared->image_count, 1) + 1;
    channel_send(channel, MESSAGE_START, 0, &start, sizeof start);
}

static bool has_room(struct channel *channel, uint64_t end)
{
    if (end - channel->known_tail > SHARED_RING_BYTES)
        channel->known_tail = atomic_load_explicit(&channel->shared->tail, memory_order_acquire);
    return end - channel->known_tail <= SHARED_RING_BYTES;
}

/* Closes the channel for all where collect has been killed. */
static bool reader_lives(struct channel *channel)
{
    int result = pthread_mutex_trylock(&channel->shared->reader);
    if (result != EBUSY)
        atomic_store(&channel->shared->closed, true);
    if (result == 0 || result == EOWNERDEAD)
        pthread_mutex_unlock(&channel->shared->reader);
    return !channel_is_closed(channel);
}

static inline uint64_t put(struct shared *shared, uint64_t position, const void *data, size_t size)
{
    size_t at = position % SHARED_RING_BYTES, room = SHARED_RING_BYTES - at;
    if (size > room) {
        memcpy(shared->ring + at, data, room);
        memcpy(shared->ring, (const char *)data + room, size - room);
    } else if (size) {
        memcpy(shared->ring + at, data, size);
    }
    return position + size;
}

/* The payload is `first`, then `rest` up to the message's size. */
static bool write_message(struct channel *channel, struct message message, const void *first, size_t first_size,
                          const void *rest)
{
    struct shared *shared = channel->shared;
    if (channel_is_closed(channel))
        return false;
    int locked = pthread_mutex_lock(&shared->writer);
    if (locked == EOWNERDEAD)
        pthread_mutex_consistent(&shared->writer);
    else if (locked != 0)
        return false;

    uint64_t head = atomic_load_explicit(&shared->head, memory_order_relaxed);
    uint64_t end = head + sizeof message + message_padded(message.size);
    bool fits;
    while (!(fits = has_room(channel, end)) && reader_lives(channel) && message.kind != MESSAGE_TICK)
        raw_sleep_ms(1);
    if (fits) {
        head = put(shared, head, &message, sizeof message);
        head = put(shared, head, first, first_size);
        if (rest)
            put(shared, head, rest, message.size - first_size);
        atomic_store_explicit(&shared->head, end, memory_order_release);
    }
    pthread_mutex_unlock(&shared->writer);
    return fits;
}

void channel_send(struct channel *channel, enum message_kind kind, uint32_t stack, const void *payload, size_t size)
{
    write_message(channel, (struct message){kind, (uint32_t)size, channel->image, stack}, payload, size, NULL);
}

void channel_send_tick(struct channel *channel, const struct message_tick *tick, const void *stack, size_t size)
{
    struct message message = {MESSAGE_TICK, (uint32_t)(sizeof *tick + size), channel->image, 0};
    if (!write_message(channel, message, tick, sizeof *tick, stack))
        atomic_fetch_add(&channel->shared->lost, 1);
}
