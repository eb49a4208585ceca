/* Another process's memory, read a page at a time and kept. Nothing in it is trusted. A read that fails yields zeros
 * and sets `failed`, so read a whole structure and then check once. */
#pragma once

#include <sys/types.h>
#include <sys/uio.h>

#include "formats/core/buffer.h"

#define REMOTE_FORBIDDEN "its memory may not be read, which takes the right to trace it"

enum {
    REMOTE_PAGE_SIZE = 4096,
    REMOTE_PAGES = 8
};

struct remote {
    pid_t tid;
    bool failed;
    unsigned count; /* of the pages read so far */
    uint64_t starts[REMOTE_PAGES];
    char pages[REMOTE_PAGES][REMOTE_PAGE_SIZE];
};

/* Also forgets what has been read. */
void remote_init(struct remote *remote, pid_t tid);
void remote_read(struct remote *remote, uint64_t address, void *into, size_t size);
void remote_append(struct remote *remote, uint64_t address, size_t size, struct buffer *out);
/* `size` is at most 8. */
uint64_t remote_number(struct remote *remote, uint64_t address, size_t size);
/* Reads the ranges one after another, in one system call and past the pages. Returns the bytes that it got. */
size_t remote_gather(const struct remote *remote, const struct iovec *ranges, size_t count, void *into, size_t size);
/* Appends all of the range or nothing, and leaves `failed` alone. */
bool remote_copy(const struct remote *remote, uint64_t address, size_t size, struct buffer *out);
/* Whether the text at the address, with its NUL, is this one. */
bool remote_has_text(struct remote *remote, uint64_t address, const char *text);
/* Right after a read has failed: whether that was for want of permission. */
bool remote_was_forbidden(void);

static inline uint64_t remote_word(struct remote *remote, uint64_t address)
{
    return remote_number(remote, address, sizeof(uint64_t));
}
