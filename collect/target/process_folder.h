/* A folder as a process sees it, in which its runtime writes files. It stays open when the process and its mount
 * namespace have gone. */
#pragma once

#include <stdint.h>
#include <sys/stat.h>
#include <sys/types.h>

struct process_folder {
    int fd;
    uint32_t inner_pid; /* by which the process knows itself */
    uid_t owner;
};

/* `path` is below /proc/PID, as "root/tmp" and "cwd" are. Of a process that has gone, it is taken to be ours. */
void process_folder_init(struct process_folder *folder, pid_t pid, const char *path);
void process_folder_deinit(struct process_folder *folder);
/* A descriptor for reading, or -1. Anyone may write to /tmp, so the file must be the process's user's or root's, and no
 * link to another. */
int process_folder_open(const struct process_folder *folder, const char *name, struct stat *status);
/* The same for the process's perf map. */
int process_folder_open_map(const struct process_folder *folder, struct stat *status);
/* Removes the file whose name is the two texts around the process's own pid, if it could be opened. */
void process_folder_remove(const struct process_folder *folder, const char *before, const char *after);
