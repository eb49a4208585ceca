#include "fold/symbols/embedded.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

#include "formats/core/limits.h"

enum {
    UNPACK_STEP = 1 << 20
};

struct embedded_file {
    struct buffer packed;
    bool was_tried;
    int fd;
};

struct embedded_files {
    pthread_mutex_t lock;
    struct interner names;            /* role and key; an item's index + 1 */
    ARRAY(struct embedded_file) list; /* only the last can be growing */
    bool is_growing;
    uint64_t allowance; /* bytes that may still be unpacked */
    size_t failures;
};

struct embedded_files *embedded_create(void)
{
    struct embedded_files *files = memory_alloc(1, sizeof *files);
    pthread_mutex_init(&files->lock, NULL);
    files->allowance = LIMIT_EMBEDDED_BYTES;
    return files;
}

void embedded_destroy(struct embedded_files *files)
{
    if (!files)
        return;
    for (size_t i = 0; i < files->list.count; i++) {
        buffer_deinit(&files->list.items[i].packed);
        if (files->list.items[i].fd >= 0)
            close(files->list.items[i].fd);
    }
    free(files->list.items);
    interner_deinit(&files->names);
    pthread_mutex_destroy(&files->lock);
    free(files);
}

static struct span name_of(struct buffer *name, uint64_t role, struct span key)
{
    buffer_format(name, "%ju %.*s", (uintmax_t)role, SPAN_ARGS(key));
    return buffer_span(name);
}

void embedded_add(struct embedded_files *files, const struct fact *fact)
{
    CLEANUP(buffer_deinit) struct buffer name = {0};
    pthread_mutex_lock(&files->lock);
    if (fact->kind == FACT_FILE) {
        uint32_t id = interner_add(&files->names, name_of(&name, fact_number(fact, "role"), fact_text(fact, "key")));
        files->is_growing = id > files->list.count;
        if (files->is_growing)
            ARRAY_PUSH(&files->list, (struct embedded_file){.fd = -1});
    } else if (files->is_growing && !files->list.items[files->list.count - 1].was_tried) {
        buffer_add(&files->list.items[files->list.count - 1].packed, fact->payload);
        files->allowance += fact->payload.size * LIMIT_EMBEDDED_RATIO;
    }
    pthread_mutex_unlock(&files->lock);
}

static struct embedded_file *find(const struct embedded_files *files, enum file_role role, const char *key)
{
    CLEANUP(buffer_deinit) struct buffer name = {0};
    uint32_t id = interner_find(&files->names, name_of(&name, role, span_of(key)));
    return id ? &files->list.items[id - 1] : NULL;
}

bool embedded_has(struct embedded_files *files, enum file_role role, const char *key)
{
    pthread_mutex_lock(&files->lock);
    bool has = find(files, role, key);
    pthread_mutex_unlock(&files->lock);
    return has;
}

static bool unpack(struct span packed, int fd, uint64_t *allowance)
{
    CLEANUP(buffer_deinit) struct buffer step = {0};
    ZSTD_DStream *stream = ZSTD_createDStream();
    if (!stream)
        memory_exhausted();
    ZSTD_inBuffer from = {packed.data, packed.size, 0};
    bool is_sound = true;
    for (size_t left = 1; is_sound && left;) {
        ZSTD_outBuffer to = {buffer_reserve(&step, UNPACK_STEP), UNPACK_STEP, 0};
        left = ZSTD_decompressStream(stream, &to, &from);
        bool is_cut = left && from.pos == from.size && to.pos < to.size;
        is_sound =
            !ZSTD_isError(left) && !is_cut && to.pos <= *allowance && write(fd, to.dst, to.pos) == (ssize_t)to.pos;
        *allowance -= to.pos < *allowance ? to.pos : *allowance;
    }
    ZSTD_freeDStream(stream);
    return is_sound;
}

int embedded_open(struct embedded_files *files, enum file_role role, const char *key)
{
    pthread_mutex_lock(&files->lock);
    struct embedded_file *file = find(files, role, key);
    if (file && !file->was_tried) {
        file->was_tried = true;
        file->fd = memfd_create("embedded", MFD_CLOEXEC);
        if (file->fd >= 0 && !unpack(buffer_span(&file->packed), file->fd, &files->allowance)) {
            close(file->fd);
            file->fd = -1;
        }
        files->failures += file->fd < 0;
        buffer_deinit(&file->packed);
        file->packed = (struct buffer){0};
    }
    int fd = file ? file->fd : -1;
    pthread_mutex_unlock(&files->lock);
    return fd;
}

void embedded_warn(struct embedded_files *files, const char *input_name, const struct diagnostics *diagnostics)
{
    pthread_mutex_lock(&files->lock);
    if (files->failures)
        diagnostics_warn(diagnostics, "%s: %zu of the embedded files are damaged or unpack to more than the limit",
                         input_name, files->failures);
    pthread_mutex_unlock(&files->lock);
}
