#include "collect/target/mapped_file.h"

#include <elf.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include "collect/system/procfs.h"
#include "collect/target/build_id.h"
#include "formats/core/regular_file.h"
#include "formats/recording/embedding.h"

static bool is_mapped(int fd, const struct stat *status, const struct perf_mapping *mapping)
{
    char magic[SELFMAG];
    if (pread(fd, magic, SELFMAG, 0) != SELFMAG || memcmp(magic, ELFMAG, SELFMAG) != 0)
        return false;
    if (!mapping->build_id.size)
        return status->st_ino == mapping->inode;
    struct build_id id = build_id_of_file(fd);
    return span_equal(mapping->build_id, (struct span){id.bytes, id.size});
}

/* Frees `path`. */
static int try_path(char *path, const struct perf_mapping *mapping, struct stat *status)
{
    int fd = regular_file_open(path, status);
    free(path);
    if (fd < 0 || is_mapped(fd, status, mapping))
        return fd;
    close(fd);
    return -1;
}

/* Only root may use map_files, but a process that loads code from a memfd or a deleted file mostly keeps it open. */
static int try_descriptors(uint32_t tid, const struct perf_mapping *mapping, struct stat *status)
{
    CLEANUP(buffer_deinit) struct buffer names = {0};
    CLEANUP(buffer_deinit) struct buffer link = {0};
    char path[64];
    snprintf(path, sizeof path, "/proc/%u/fd", tid);
    procfs_list(&names, path);
    size_t size = mapping->path.size;
    int fd = -1;
    for (struct span rest = buffer_span(&names), name; fd < 0 && span_take_field(&rest, '\n', &name);) {
        snprintf(path, sizeof path, "/proc/%u/fd/%.*s", tid, SPAN_ARGS(name));
        if (readlink(path, buffer_reserve(&link, size + 1), size + 1) == (ssize_t)size &&
            memcmp(link.data, mapping->path.data, size) == 0)
            fd = try_path(memory_format("%s", path), mapping, status);
    }
    return fd;
}

int mapped_file_open(uint32_t tid, const struct perf_mapping *mapping, struct stat *status)
{
    uint64_t end = mapping->start + mapping->size;
    int fd =
        try_path(memory_format("/proc/%u/map_files/%" PRIx64 "-%" PRIx64, tid, mapping->start, end), mapping, status);
    if (fd < 0)
        fd = try_path(memory_format("/proc/%u/root%.*s", tid, SPAN_ARGS(mapping->path)), mapping, status);
    if (fd < 0)
        fd = try_path(memory_format("/proc/%u/exe", tid), mapping, status);
    if (fd < 0)
        fd = try_path(memory_format("%.*s", SPAN_ARGS(mapping->path)), mapping, status);
    return fd < 0 && span_ends_with(mapping->path, DELETED_SUFFIX) ? try_descriptors(tid, mapping, status) : fd;
}

int mapped_file_copy(uint32_t tid, const struct perf_mapping *mapping, struct stat *status)
{
    CLEANUP(buffer_deinit) struct buffer image = {0};
    struct iovec ours = {buffer_reserve(&image, mapping->size), mapping->size};
    struct iovec theirs = {(void *)(uintptr_t)mapping->start, mapping->size};
    if (process_vm_readv((pid_t)tid, &ours, 1, &theirs, 1, 0) != (ssize_t)mapping->size)
        return -1;
    int fd = memfd_create("image", MFD_CLOEXEC);
    if (fd < 0 || (pwrite(fd, image.data, mapping->size, 0) == (ssize_t)mapping->size && fstat(fd, status) == 0 &&
                   is_mapped(fd, status, &(struct perf_mapping){.inode = status->st_ino})))
        return fd;
    close(fd);
    return -1;
}

int mapped_file_open_debug(uint32_t tid, struct span build_id)
{
    if (build_id.size < 2)
        return -1;
    CLEANUP(buffer_deinit) struct buffer hex = {0};
    buffer_add_hex_bytes(&hex, build_id);
    const char *id = buffer_text(&hex);
    char *path = memory_format("/usr/lib/debug/.build-id/%.2s/%s.debug", id, id + 2);
    struct perf_mapping wanted = {.build_id = build_id};
    struct stat status;
    int fd = try_path(memory_format("/proc/%u/root%s", tid, path), &wanted, &status);
    if (fd < 0)
        fd = try_path(memory_format("%s", path), &wanted, &status);
    free(path);
    return fd;
}

bool mapped_file_is_in_other_namespace(uint32_t pid)
{
    char path[48];
    struct stat theirs, ours;
    snprintf(path, sizeof path, "/proc/%u/ns/mnt", pid);
    return stat(path, &theirs) == 0 && stat("/proc/self/ns/mnt", &ours) == 0 && theirs.st_ino != ours.st_ino;
}
