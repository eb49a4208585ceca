#include "render/views/reports/named_file.h"

#include <sys/mman.h>
#include <unistd.h>

#include "formats/core/buffer.h"
#include "formats/core/regular_file.h"

struct search {
    struct named_file *file;
    bool (*accept)(void *context, struct span bytes);
    void *context;
};

/* The private mapping is writable because libelf may convert what it is given in place. */
static bool map_regular(struct named_file *file, const char *path)
{
    struct stat status;
    int descriptor = regular_file_open(path, &status);
    if (descriptor < 0)
        return false;
    void *mapping = MAP_FAILED;
    if (status.st_size > 0)
        mapping = mmap(NULL, (size_t)status.st_size, PROT_READ | PROT_WRITE, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    if (mapping == MAP_FAILED)
        return false;
    *file = (struct named_file){{mapping, (size_t)status.st_size}, mapping};
    return true;
}

static bool try_path(const struct search *search, struct span folder, struct span path)
{
    CLEANUP(buffer_deinit) struct buffer joined = {0};
    buffer_format(&joined, "%.*s%s%.*s", SPAN_ARGS(folder), folder.size ? "/" : "", SPAN_ARGS(path));
    if (!map_regular(search->file, buffer_text(&joined)))
        return false;
    if (!search->accept || search->accept(search->context, search->file->bytes))
        return true;
    named_file_deinit(search->file);
    return false;
}

static bool try_folders(const struct search *search, const struct option_texts *folders, struct span path)
{
    for (size_t i = 0; i < folders->count; i++)
        for (struct span list = span_of(folders->items[i]), folder; span_take_field(&list, ':', &folder);)
            if (folder.size && try_path(search, folder, path))
                return true;
    return false;
}

bool named_file_find(struct named_file *file, struct span path, const struct option_texts *folders,
                     bool (*accept)(void *context, struct span bytes), void *context)
{
    struct search search = {file, accept, context};
    for (struct span tail = path, dropped; tail.size; span_take_field(&tail, '/', &dropped))
        if (try_folders(&search, folders, tail))
            return true;
    return try_path(&search, SPAN(""), path);
}

void named_file_deinit(struct named_file *file)
{
    if (file->mapping)
        munmap(file->mapping, file->bytes.size);
    *file = (struct named_file){0};
}
