#include "collect/stream/jit_maps.h"

#include <stdlib.h>
#include <unistd.h>

#include "collect/system/procfs.h"
#include "collect/target/process_folder.h"

struct jit_folder {
    struct process_folder temporary;
    bool has_ended; /* before the last recording did */
};

static void forget(struct jit_folder *folder)
{
    process_folder_deinit(&folder->temporary);
    free(folder);
}

void jit_maps_deinit(struct jit_maps *maps)
{
    struct map_entry entry;
    for (size_t position = 0; map_next(&maps->folders, &position, &entry);)
        forget((struct jit_folder *)(uintptr_t)entry.value);
    map_deinit(&maps->folders);
}

void jit_maps_add(struct jit_maps *maps, uint32_t pid)
{
    if (map_get(&maps->folders, pid))
        return;
    struct jit_folder *folder = memory_alloc(1, sizeof *folder);
    process_folder_init(&folder->temporary, (pid_t)pid, "root/tmp");
    *map_slot(&maps->folders, pid) = (uintptr_t)folder;
}

static void write_map(const struct jit_folder *folder, uint32_t pid, struct write_queue *queue)
{
    char key[16];
    snprintf(key, sizeof key, "%u", pid);
    struct stat status;
    int fd = process_folder_open_map(&folder->temporary, &status);
    if (fd < 0)
        return;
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
