/* Reading /proc and /sys. A process may end at any moment, so failure here is an outcome: false, with errno set. */
#pragma once

#include <stdio.h>
#include <sys/types.h>

#include "formats/core/buffer.h"

struct pid_list {
    pid_t *items;
    size_t count, capacity;
};

/* As proc(5) numbers them. */
enum stat_field {
    STAT_FIRST_NUMBER = 4,
    STAT_FLAGS = 9,
    STAT_MINOR_FAULTS = 10,
    STAT_MAJOR_FAULTS = 12,
    STAT_USER_TICKS = 14,
    STAT_KERNEL_TICKS = 15,
    STAT_CHILDREN_USER_TICKS = 16,
    STAT_CHILDREN_KERNEL_TICKS = 17,
    STAT_START_TICKS = 22,
    STAT_MAPPED_BYTES = 23,
    STAT_START_CODE = 26,
    STAT_END_CODE = 27,
    STAT_START_STACK = 28,
    STAT_EXIT_SIGNAL = 38,
    STAT_PROCESSOR = 39,
    STAT_FIELDS,
};

struct procfs_stat {
    struct span name; /* points into the text */
    char state;
    uint64_t fields[STAT_FIELDS]; /* a negative one reads as 0 */
};

/* Replaces the contents of `out` with the file's. */
bool procfs_read(struct buffer *out, const char *path_format, ...) PRINTF_LIKE(2, 3);
/* The number that a file starts with, or `fallback`. */
long long procfs_number(const char *path, long long fallback);
/* The number after "KEY:" in /proc/PID/status, or -1. */
long long procfs_status_number(pid_t pid, const char *key);
/* The text of a process's or a thread's `stat` file. False, without errno, if it is malformed. */
bool procfs_parse_stat(struct span text, struct procfs_stat *stat);
uint64_t procfs_ticks_to_ns(uint64_t ticks);
/* Replaces the contents of `tids` with the threads of a process. */
bool procfs_threads(pid_t pid, struct pid_list *tids);
/* Replaces the contents of `names` with a folder's entries, sorted, one a line; with none if it cannot be read. */
void procfs_list(struct buffer *names, const char *folder);
/* Where a file system of this type is mounted, with `option` unless that is NULL. To be freed; NULL if nowhere. */
char *procfs_mount_point(const char *type, const char *option);
/* Takes the next item of a list such as "0-3,8"; false at its end. */
bool procfs_take_range(struct span *list, uint64_t *first, uint64_t *last);
