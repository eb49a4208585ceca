#include "collect/stream/jit_maps.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "collect/system/procfs.h"

struct jit_folder {
    int fd;
    uint32_t inner_pid; /* by which the process knows itself */
    uid_t owner;
    bool has_ended; /* before the last recording did */
};

static void forget(struct jit_folder *folder)
{
    close(folder->fd);
    free(folder);
}

void jit_maps_deinit(struct jit_maps *maps)
{
    struct map_entry entry;
    for (size_t position = 0; map_next(&maps->folders, &position, &entry);)
        forget((struct jit_folder *)(uintptr_t)entry.value);
    map_deinit(&maps->folders);
}

/* The last number of the NSpid line. */
static uint32_t inner_pid_of(uint32_t pid)
{
    CLEANUP(buffer_deinit) struct buffer status = {0};
    procfs_read(&status, "/proc/%u/status", pid);
    uint64_t inner = pid;
    for (struct span rest = buffer_span(&status), line; span_take_field(&rest, '\n', &line);)
        if (span_take(&line, SPAN("NSpid:")))
            while (span_take(&line, SPAN("\t")) && span_take_decimal(&line, &inner))
                continue;
    return (uint32_t)inner;
}

void jit_maps_add(struct jit_maps *maps, uint32_t pid)
{
    if (map_get(&maps->folders, pid))
        return;
    char path[48];
    snprintf(path, sizeof path, "/proc/%u/root/tmp", pid);
    int fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return;
    struct jit_folder *folder = memory_alloc(1, sizeof *folder);
    *folder = (struct jit_folder){fd, inner_pid_of(pid), (uid_t)procfs_status_number((pid_t)pid, "Uid"), false};
    *map_slot(&maps->folders, pid) = (uintptr_t)folder;
}

/* Anyone may write to /tmp, so a map must be the process's user's or root's, and no link to another file. */
static void write_map(const struct jit_folder *folder, uint32_t pid, struct write_queue *queue)
{
    char name[32], key[16];
    snprintf(name, sizeof name, "perf-%u.map", folder->inner_pid);
    snprintf(key, sizeof key, "%u", pid);
    struct stat status;
    if (fstatat(folder->fd, name, &status, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISREG(status.st_mode))
        return;
    int fd = openat(folder->fd, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return;
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && (status.st_uid == 0 || status.st_uid == folder->owner))
        write_queue_embed(queue, fd, FILE_PERF_MAP, span_of(key));
    close(fd);
}

void jit_maps_write(struct jit_maps *maps, struct write_queue *queue)
{
    struct map kept = {0};
    struct map_entry entry;
    for (size_t position = 0; map_next(&maps->folders, &position, &entry);) {
        struct jit_folder *folder = (struct jit_folder *)(uintptr_t)entry.value;
        write_map(folder, (uint32_t)entry.key, queue);
        if (folder->has_ended) {
            forget(folder);
        } else {
            folder->has_ended = procfs_status_number((pid_t)entry.key, "Pid") < 0;
            *map_slot(&kept, entry.key) = entry.value;
        }
    }
    map_deinit(&maps->folders);
    maps->folders = kept;
}
