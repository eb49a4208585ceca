#include "collect/system/procfs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <mntent.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "collect/system/clock.h"

#define READ_SIZE 4096

bool procfs_read(struct buffer *out, const char *path_format, ...)
{
    char path[PATH_MAX];
    va_list arguments;
    va_start(arguments, path_format);
    vsnprintf(path, sizeof path, path_format, arguments); // NOLINT(clang-analyzer-valist.Uninitialized)
    va_end(arguments);
    out->size = 0;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    ssize_t size;
    while ((size = read(fd, buffer_reserve(out, READ_SIZE), READ_SIZE)) > 0)
        out->size += (size_t)size;
    int cause = errno;
    close(fd);
    errno = cause;
    return size == 0;
}

static long long leading_number(const char *text, long long fallback)
{
    char *end;
    long long number = strtoll(text, &end, 10);
    return end == text ? fallback : number;
}

long long procfs_number(const char *path, long long fallback)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    return procfs_read(&text, "%s", path) ? leading_number(buffer_text(&text), fallback) : fallback;
}

long long procfs_status_number(pid_t pid, const char *key)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    if (!procfs_read(&text, "/proc/%d/status", pid))
        return -1;
    struct span rest = span_of(buffer_text(&text)), line;
    while (span_take_field(&rest, '\n', &line))
        if (span_take(&line, span_of(key)) && span_take(&line, SPAN(":")))
            return leading_number(line.data, -1);
    return -1;
}

bool procfs_parse_stat(struct span text, struct procfs_stat *stat)
{
    /* The name may hold anything, brackets included. */
    const char *name = memchr(text.data, '(', text.size);
    const char *name_end = memrchr(text.data, ')', text.size);
    if (!name || !name_end || name_end < name || span_end(text) - name_end < 4)
        return false;
    *stat = (struct procfs_stat){.name = span_between(name + 1, name_end), .state = name_end[2]};
    struct span rest = span_between(name_end + 4, span_end(text)), field;
    for (size_t i = STAT_FIRST_NUMBER; i < STAT_FIELDS; i++) {
        if (!span_take_field(&rest, ' ', &field))
            return false;
        span_take_decimal(&field, &stat->fields[i]);
    }
    return true;
}

uint64_t procfs_ticks_to_ns(uint64_t ticks)
{
    return ticks * (NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
}

bool procfs_threads(pid_t pid, struct pid_list *tids)
{
    char path[40];
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    tids->count = 0;
    DIR *folder = opendir(path);
    if (!folder)
        return false;
    for (struct dirent *entry; (entry = readdir(folder));) {
        pid_t tid = (pid_t)leading_number(entry->d_name, 0);
        if (tid > 0)
            ARRAY_PUSH(tids, tid);
    }
    closedir(folder);
    return true;
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

void procfs_list(struct buffer *names, const char *folder)
{
    struct dirent **entries;
    names->size = 0;
    int count = scandir(folder, &entries, is_visible, alphasort);
    for (int i = 0; i < count; i++) {
        buffer_format(names, "%s\n", entries[i]->d_name);
        free(entries[i]);
    }
    if (count >= 0)
        free(entries);
}

char *procfs_mount_point(const char *type, const char *option)
{
    FILE *table = setmntent("/proc/self/mounts", "re");
    char *found = NULL;
    for (struct mntent *mount; table && !found && (mount = getmntent(table));)
        if (strcmp(mount->mnt_type, type) == 0 && (!option || hasmntopt(mount, option)))
            found = memory_format("%s", mount->mnt_dir);
    if (table)
        endmntent(table);
    return found;
}

bool procfs_take_range(struct span *list, uint64_t *first, uint64_t *last)
{
    if (!span_take_decimal(list, first))
        return false;
    *last = *first;
    if (span_take(list, SPAN("-")) && !span_take_decimal(list, last))
        return false;
    span_take(list, SPAN(","));
    return true;
}
