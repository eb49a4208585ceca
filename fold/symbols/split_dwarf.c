#include "fold/symbols/split_dwarf.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "formats/core/buffer.h"

static bool is_special(struct buffer *path)
{
    struct stat status;
    return stat(buffer_text(path), &status) == 0 && !S_ISREG(status.st_mode);
}

static void descend(struct buffer *path, const char *part)
{
    if (part[0] == '/')
        path->size = 0;
    else
        buffer_add_byte(path, '/');
    buffer_add(path, span_of(part));
}

bool split_dwarf_is_safe(const struct elf_file *file, const char *name, const char *build_folder)
{
    /* libdw learns the file's place in the same way. */
    char link[32], real[PATH_MAX];
    snprintf(link, sizeof link, "/proc/self/fd/%d", file->fd);
    if (!realpath(link, real))
        real[0] = '\0';
    CLEANUP(buffer_deinit) struct buffer path = {0};
    buffer_format(&path, "%s.dwp", real);
    if (real[0] && is_special(&path))
        return false;
    const char *slash = strrchr(real, '/'), *const folders[] = {".", build_folder};
    for (size_t i = 0; name && i < COUNT_OF(folders) && folders[i]; i++) {
        path.size = 0;
        buffer_add(&path, span_between(real, slash ? slash : real));
        descend(&path, folders[i]);
        descend(&path, name);
        if (is_special(&path))
            return false;
    }
    return true;
}
