#include "render/analysis/folder.h"

#include <dirent.h>
#include <stdlib.h>

#include "formats/core/buffer.h"

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

bool folder_list(const char *folder, struct option_texts *paths, struct arena *texts)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, is_visible, versionsort);
    if (count < 0)
        return false;
    CLEANUP(buffer_deinit) struct buffer path = {0};
    const char *slash = span_ends_with(span_of(folder), SPAN("/")) ? "" : "/";
    for (int i = 0; i < count; i++) {
        path.size = 0;
        buffer_format(&path, "%s%s%s", folder, slash, entries[i]->d_name);
        ARRAY_PUSH(paths, arena_copy(texts, buffer_span(&path)));
        free(entries[i]);
    }
    free(entries);
    return true;
}
