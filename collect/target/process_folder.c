#include "collect/target/process_folder.h"

#include <fcntl.h>
#include <unistd.h>

#include "collect/system/procfs.h"

/* The last number of the NSpid line. */
static uint32_t inner_pid_of(pid_t pid)
{
    CLEANUP(buffer_deinit) struct buffer status = {0};
    procfs_read(&status, "/proc/%d/status", pid);
    uint64_t inner = (uint64_t)pid;
    for (struct span rest = buffer_span(&status), line; span_take_field(&rest, '\n', &line);)
        if (span_take(&line, SPAN("NSpid:")))
            while (span_take(&line, SPAN("\t")) && span_take_decimal(&line, &inner))
                continue;
    return (uint32_t)inner;
}

static int open_below(pid_t pid, const char *path)
{
    CLEANUP(buffer_deinit) struct buffer whole = {0};
    buffer_format(&whole, "/proc/%d/%s", pid, path);
    return open(buffer_text(&whole), O_PATH | O_DIRECTORY | O_CLOEXEC);
}

void process_folder_init(struct process_folder *folder, pid_t pid, const char *path)
{
    long long owner = procfs_status_number(pid, "Uid");
    *folder = (struct process_folder){open_below(pid, path), inner_pid_of(pid), owner < 0 ? geteuid() : (uid_t)owner};
    if (folder->fd < 0 && folder->inner_pid == (uint32_t)pid)
        folder->fd = open_below(getpid(), path);
}

void process_folder_deinit(struct process_folder *folder)
{
    if (folder->fd >= 0)
        close(folder->fd);
    folder->fd = -1;
}

static bool is_trusted(const struct process_folder *folder, const struct stat *status)
{
    return S_ISREG(status->st_mode) && (status->st_uid == 0 || status->st_uid == folder->owner);
}

int process_folder_open(const struct process_folder *folder, const char *name, struct stat *status)
{
    if (fstatat(folder->fd, name, status, AT_SYMLINK_NOFOLLOW) != 0 || !is_trusted(folder, status))
        return -1;
    int fd = openat(folder->fd, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0 || (fstat(fd, status) == 0 && is_trusted(folder, status)))
        return fd;
    close(fd);
    return -1;
}

int process_folder_open_map(const struct process_folder *folder, struct stat *status)
{
    char name[32];
    snprintf(name, sizeof name, "perf-%u.map", folder->inner_pid);
    return process_folder_open(folder, name, status);
}

void process_folder_remove(const struct process_folder *folder, const char *before, const char *after)
{
    CLEANUP(buffer_deinit) struct buffer name = {0};
    buffer_format(&name, "%s%u%s", before, folder->inner_pid, after);
    struct stat status;
    if (fstatat(folder->fd, buffer_text(&name), &status, AT_SYMLINK_NOFOLLOW) == 0 && is_trusted(folder, &status))
        unlinkat(folder->fd, buffer_text(&name), 0);
}
