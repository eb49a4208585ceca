/* The library's own memory, files and waits, by plain system calls: these reach no hook, take no lock and are no
 * cancellation points, so they may be used inside malloc and in a signal handler. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Starts zeroed. */
struct pages {
    void *data;
    size_t capacity;
};

bool pages_grow(struct pages *pages, size_t size);
void pages_deinit(struct pages *pages);

/* Room for `size` bytes in all, the new ones zero. May move `data`. */
static inline bool pages_reserve(struct pages *pages, size_t size)
{
    return (pages->data && size <= pages->capacity) || pages_grow(pages, size);
}

/* -1 on failure. */
int raw_open(const char *path, int flags);
void raw_close(int fd);
/* Replaces the contents with the file's, and a NUL. */
bool raw_read_file(struct pages *pages, const char *path);
/* Keeps errno. A signal may cut it short. */
void raw_sleep_ms(int count);
/* Whether the word at this address can be read without a fault. */
bool raw_is_readable(uintptr_t address);
