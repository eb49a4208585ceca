#include "collect/stream/embedder.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "collect/stream/jit_maps.h"
#include "collect/stream/records.h"
#include "collect/target/mapped_file.h"
#include "formats/core/interner.h"
#include "formats/recording/embedding.h"

struct held_file {
    int fd, debug_fd; /* or -1 */
    struct timespec modified;
    unsigned written_in; /* the number of the last recording that got it */
    bool is_missed;      /* it is wanted, and could not be had */
    char *path;
};

struct embedder {
    struct embedder_options options;
    struct write_queue *queue;
    const struct diagnostics *diagnostics;
    struct interner keys;
    ARRAY(struct held_file) files; /* by key, less 1 */
    struct jit_maps jit_maps;
    unsigned recording; /* from 1 */
    bool has_hinted;
};

struct embedder *embedder_create(struct embedder_options options, struct write_queue *queue,
                                 const struct diagnostics *diagnostics)
{
    struct embedder *embedder = memory_alloc(1, sizeof *embedder);
    *embedder = (struct embedder){.options = options, .queue = queue, .diagnostics = diagnostics};
    return embedder;
}

static void release(struct held_file *file)
{
    if (file->fd >= 0)
        close(file->fd);
    if (file->debug_fd >= 0)
        close(file->debug_fd);
    file->fd = file->debug_fd = -1;
}

void embedder_destroy(struct embedder *embedder)
{
    if (!embedder)
        return;
    for (size_t i = 0; i < embedder->files.count; i++) {
        release(&embedder->files.items[i]);
        free(embedder->files.items[i].path);
    }
    free(embedder->files.items);
    interner_deinit(&embedder->keys);
    jit_maps_deinit(&embedder->jit_maps);
    free(embedder);
}

/* NULL after the last mapping of code. */
static const struct mmap2_record *next_code(struct span *records)
{
    for (const struct perf_event_header *record; (record = records_next(records));)
        if (record->type == PERF_RECORD_MMAP2 && (((const struct mmap2_record *)record)->protection & PROT_EXEC))
            return (const void *)record;
    return NULL;
}

static struct perf_mapping mapping_of(const struct mmap2_record *record)
{
    struct perf_mapping mapping = {.start = record->start, .size = record->size, .path = span_of(record->path)};
    const char *identity = (const char *)record + offsetof(struct mmap2_record, major);
    if (record->header.misc & MISC_MMAP_BUILD_ID)
        mapping.build_id = (struct span){identity + sizeof(uint32_t), (uint8_t)identity[0]};
    else
        mapping.inode = record->inode;
    return mapping;
}

/* That of a 32-bit process is not the one that collect has, and so counts as a file without a name. */
static bool is_other_vdso(const struct mmap2_record *record)
{
    return record->start <= UINT32_MAX && strcmp(record->path, "[vdso]") == 0;
}

static bool is_file(const struct mmap2_record *record)
{
    return (record->path[0] == '/' && record->path[1] != '/') || is_other_vdso(record);
}

/* Its index, from 1, whether or not it is new. */
static uint32_t file_of(struct embedder *embedder, const struct mmap2_record *record)
{
    struct perf_mapping mapping = mapping_of(record);
    CLEANUP(buffer_deinit) struct buffer build_id = {0};
    CLEANUP(buffer_deinit) struct buffer key = {0};
    if (span_ends_with(mapping.path, DELETED_SUFFIX))
        mapping.path.size -= DELETED_SUFFIX.size;
    buffer_add_hex_bytes(&build_id, mapping.build_id);
    embedding_add_key(&key, buffer_text(&build_id), record->inode, record->inode_generation, mapping.path);
    uint32_t id = interner_add(&embedder->keys, buffer_span(&key));
    if (id > embedder->files.count)
        ARRAY_PUSH(&embedder->files, (struct held_file){.fd = -1, .debug_fd = -1});
    return id;
}

static void hint(struct embedder *embedder, uint32_t pid)
{
    if (embedder->has_hinted || !embedder->options.is_saved || !mapped_file_is_in_other_namespace(pid))
        return;
    embedder->has_hinted = true;
    diagnostics_note(embedder->diagnostics,
                     "process %u has another mount namespace; add --embed, or this recording may not outlive it", pid);
}

static void take_hold(struct embedder *embedder, struct held_file *file, const struct mmap2_record *record)
{
    struct perf_mapping mapping = mapping_of(record);
    struct stat status = {0};
    bool embeds_all = embedder->options.embeds_all;
    bool is_deleted = span_ends_with(mapping.path, DELETED_SUFFIX) || is_other_vdso(record);
    free(file->path);
    file->path = memory_format("%s", record->path);
    file->fd = (is_other_vdso(record) ? mapped_file_copy : mapped_file_open)(record->tid, &mapping, &status);
    file->modified = status.st_mtim;
    /* JIT code may be mapped from a memfd or a deleted file too, which is no ELF file. */
    bool may_be_jit = is_deleted && !mapping.build_id.size && !is_other_vdso(record);
    file->is_missed = file->fd < 0 && (embeds_all || is_deleted) && !may_be_jit;
    if (embeds_all && file->fd >= 0) {
        file->debug_fd = mapped_file_open_debug(record->tid, mapping.build_id);
    } else if (!embeds_all && !is_deleted && (file->fd < 0 || status.st_nlink)) {
        release(file);
        hint(embedder, record->pid);
    }
}

void embedder_note(struct embedder *embedder, struct span records)
{
    for (const struct mmap2_record *record; (record = next_code(&records));) {
        if (embedder->options.embeds_all && record->path[0] == '/' &&
            (!is_file(record) || span_starts_with(span_of(record->path), SPAN("/memfd:"))))
            jit_maps_add(&embedder->jit_maps, record->pid);
        if (!is_file(record))
            continue;
        uint32_t id = file_of(embedder, record);
        struct held_file *file = &embedder->files.items[id - 1];
        bool is_settled = file->fd >= 0 || (file->written_in && !embedder->options.has_many_files);
        /* A build that is known at one lasting path may turn up at another that does not last. */
        bool is_known = !file->is_missed && file->path && strcmp(file->path, record->path) == 0;
        if (!is_settled && !is_known)
            take_hold(embedder, file, record);
    }
}

static void write_file(struct embedder *embedder, struct held_file *file, struct span key)
{
    struct stat status;
    if (fstat(file->fd, &status) != 0 || memcmp(&status.st_mtim, &file->modified, sizeof file->modified) != 0) {
        file->is_missed = true;
        release(file);
        return;
    }
    file->written_in = embedder->recording;
    write_queue_embed(embedder->queue, file->fd, FILE_MAPPED, key);
    if (file->debug_fd >= 0)
        write_queue_embed(embedder->queue, file->debug_fd, FILE_DEBUG, key);
    if (!embedder->options.has_many_files)
        release(file);
}

void embedder_write(struct embedder *embedder, struct span records)
{
    struct span rest = records;
    for (const struct mmap2_record *record; (record = next_code(&rest));) {
        uint32_t id = is_file(record) ? file_of(embedder, record) : 0;
        struct held_file *file = id ? &embedder->files.items[id - 1] : NULL;
        if (file && file->fd >= 0 && file->written_in != embedder->recording)
            write_file(embedder, file, interner_text(&embedder->keys, id));
    }
    write_queue_write(embedder->queue, records);
}

void embedder_begin_file(struct embedder *embedder, bool has_kernel_stacks)
{
    embedder->recording++;
    int fd = embedder->options.embeds_all && has_kernel_stacks ? open("/proc/kallsyms", O_RDONLY | O_CLOEXEC) : -1;
    if (fd >= 0) {
        write_queue_embed(embedder->queue, fd, FILE_KALLSYMS, SPAN(""));
        close(fd);
    }
}

void embedder_end_file(struct embedder *embedder)
{
    jit_maps_write(&embedder->jit_maps, embedder->queue);
    for (size_t i = 0; i < embedder->files.count; i++) {
        struct held_file *file = &embedder->files.items[i];
        if (file->fd >= 0 && file->written_in != embedder->recording) {
            release(file);
            free(file->path);
            file->path = NULL;
        }
    }
}

void embedder_report(const struct embedder *embedder)
{
    const char *first = NULL;
    size_t count = 0;
    for (size_t i = 0; i < embedder->files.count; i++)
        if (embedder->files.items[i].is_missed && count++ == 0)
            first = embedder->files.items[i].path;
    char more[32] = "";
    if (count > 1)
        snprintf(more, sizeof more, " and %zu more", count - 1);
    if (first)
        diagnostics_warn(embedder->diagnostics,
                         "not embedded: %s%s; a file must be readable, and still there when collect hears of it. Only "
                         "root can read a deleted library",
                         first, more);
}
