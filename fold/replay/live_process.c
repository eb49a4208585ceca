#include "fold/replay/live_process.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

void live_process_offer_file(struct binary *binary, const struct record *record)
{
    const struct mapping_record *mapping = &record->mapping;
    const char *build_id = binary->identity.build_id;
    char *paths[] = {
        memory_format("/proc/%u/map_files/%jx-%jx", record->pid, (uintmax_t)mapping->start,
                      (uintmax_t)(mapping->start + mapping->size)),
        memory_format("/proc/%u/root%s", record->pid, binary->identity.path),
        memory_format("/proc/%u/exe", record->pid),
    };
    bool found = false;
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        struct elf_file *file = found ? NULL : elf_file_open(paths[i]);
        if (file && (build_id[0] ? build_ids_agree(build_id, file->build_id) : file->status.st_ino == mapping->inode)) {
            binary_offer(binary, file);
            found = true;
        } else {
            elf_file_destroy(file);
        }
        free(paths[i]);
    }
}

/* Whether the process sees other files than we do. */
static bool has_own_root(uint32_t pid)
{
    char path[48];
    struct stat theirs, ours;
    snprintf(path, sizeof path, "/proc/%u/ns/mnt", pid);
    if (stat(path, &theirs) != 0 || stat("/proc/self/ns/mnt", &ours) != 0)
        return false;
    if (theirs.st_ino != ours.st_ino)
        return true;
    snprintf(path, sizeof path, "/proc/%u/root", pid);
    return stat(path, &theirs) == 0 && stat("/", &ours) == 0 &&
           (theirs.st_ino != ours.st_ino || theirs.st_dev != ours.st_dev);
}

/* The pid by which a process knows itself: the last on its NSpid line. */
static uint32_t inner_pid(uint32_t pid)
{
    char line[256];
    snprintf(line, sizeof line, "/proc/%u/status", pid);
    FILE *status = fopen(line, "re");
    while (status && fgets(line, sizeof line, status))
        if (strncmp(line, "NSpid:\t", 7) == 0)
            pid = (uint32_t)strtoul(strrchr(line, '\t'), NULL, 10);
    if (status)
        fclose(status);
    return pid;
}

void live_process_describe_jit(struct binary *binary)
{
    uint32_t pid = binary->identity.pid, inner = inner_pid(pid);
    char path[32];
    struct stat status;
    snprintf(path, sizeof path, "/proc/%u", pid);
    if (stat(path, &status) == 0 && status.st_uid != 0)
        binary->identity.uid = status.st_uid;
    if (inner != pid || has_own_root(pid))
        binary->map_path = memory_format("/proc/%u/root/tmp/perf-%u.map", pid, inner);
}
