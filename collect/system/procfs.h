/* Reading /proc and /sys. A process may end at any moment, so failure here is an outcome: false, with errno set. */
#pragma once

#include <stdio.h>
#include <sys/types.h>

#include "formats/core/buffer.h"

struct pid_list {
    pid_t *items;
    size_t count, capacity;
};

/* Replaces the contents of `out` with the file's. */
bool procfs_read(struct buffer *out, const char *path_format, ...) PRINTF_LIKE(2, 3);
/* The number that a file starts with, or `fallback`. */
long long procfs_number(const char *path, long long fallback);
/* The number after "KEY:" in /proc/PID/status, or -1. */
long long procfs_status_number(pid_t pid, const char *key);
/* Replaces the contents of `tids` with the threads of a process. */
bool procfs_threads(pid_t pid, struct pid_list *tids);
/* Replaces the contents of `names` with a folder's entries, sorted, one a line; with none if it cannot be read. */
void procfs_list(struct buffer *names, const char *folder);
/* Where a file system of this type is mounted, with `option` unless that is NULL. To be freed; NULL if nowhere. */
char *procfs_mount_point(const char *type, const char *option);
/* Takes the next item of a list such as "0-3,8"; false at its end. */
bool procfs_take_range(struct span *list, uint64_t *first, uint64_t *last);
