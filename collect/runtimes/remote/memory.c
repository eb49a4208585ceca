#include "collect/runtimes/remote/memory.h"

#include <errno.h>

void remote_init(struct remote *remote, pid_t tid)
{
    remote->tid = tid;
    remote->failed = false;
    remote->count = 0;
}

size_t remote_gather(const struct remote *remote, const struct iovec *ranges, size_t count, void *into, size_t size)
{
    ssize_t got = process_vm_readv(remote->tid, &(struct iovec){into, size}, 1, ranges, count, 0);
    return got > 0 ? (size_t)got : 0;
}

static const char *page_at(struct remote *remote, uint64_t start)
{
    for (unsigned i = 0; i < remote->count && i < REMOTE_PAGES; i++)
        if (remote->starts[i] == start)
            return remote->pages[i];
    unsigned slot = remote->count++ % REMOTE_PAGES;
    struct iovec range = {(void *)start, REMOTE_PAGE_SIZE};
    bool is_read = remote_gather(remote, &range, 1, remote->pages[slot], REMOTE_PAGE_SIZE) == REMOTE_PAGE_SIZE;
    remote->starts[slot] = is_read ? start : 1;
    return is_read ? remote->pages[slot] : NULL;
}

void remote_read(struct remote *remote, uint64_t address, void *into, size_t size)
{
    for (size_t done = 0, part; done < size; done += part) {
        size_t offset = (address + done) % REMOTE_PAGE_SIZE;
        const char *page = remote->failed ? NULL : page_at(remote, address + done - offset);
        if (!page) {
            remote->failed = true;
            memset(into, 0, size);
            return;
        }
        part = size - done < REMOTE_PAGE_SIZE - offset ? size - done : REMOTE_PAGE_SIZE - offset;
        memcpy((char *)into + done, page + offset, part);
    }
}

uint64_t remote_number(struct remote *remote, uint64_t address, size_t size)
{
    uint64_t value = 0;
    remote_read(remote, address, &value, size);
    return value;
}

void remote_append(struct remote *remote, uint64_t address, size_t size, struct buffer *out)
{
    remote_read(remote, address, buffer_reserve(out, size), size);
    out->size += size;
}

bool remote_copy(const struct remote *remote, uint64_t address, size_t size, struct buffer *out)
{
    bool is_read =
        remote_gather(remote, &(struct iovec){(void *)address, size}, 1, buffer_reserve(out, size), size) == size;
    out->size += is_read ? size : 0;
    return is_read;
}

bool remote_has_text(struct remote *remote, uint64_t address, const char *text)
{
    while (remote_number(remote, address++, 1) == (uint8_t)*text && !remote->failed)
        if (!*text++)
            return true;
    return false;
}

bool remote_was_forbidden(void)
{
    return errno == EPERM || errno == ENOSYS;
}
