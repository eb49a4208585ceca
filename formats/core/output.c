#include "formats/core/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/core/span.h"

enum {
    MAX_LINKS = 40,
    NAME_TRIES = 1000
};

static int folder_length(const char *path)
{
    return (int)(span_basename(span_of(path)).data - path);
}

/* Where a chain of symbolic links ends, so that the file is replaced and not the link. NULL for a link of /proc, such
 * as /dev/stdout, which stands for an open file and not for a name. */
static char *follow_links(const char *path)
{
    char *current = memory_copy(path, strlen(path));
    char target[PATH_MAX];
    struct stat proc, link;
    ssize_t size;
    for (int i = 0; i < MAX_LINKS && (size = readlink(current, target, sizeof target)) > 0; i++) {
        if (stat("/proc/self", &proc) == 0 && lstat(current, &link) == 0 && link.st_dev == proc.st_dev) {
            free(current);
            return NULL;
        }
        char *next =
            memory_format("%.*s%.*s", target[0] == '/' ? 0 : folder_length(current), current, (int)size, target);
        free(current);
        current = next;
    }
    return current;
}

/* Gives the file a hidden name beside its final one: by linking `unnamed`, or by creating it where that is -1. */
static int name_temporary(struct output *output, int unnamed)
{
    char source[32];
    snprintf(source, sizeof source, "/proc/self/fd/%d", unnamed);
    for (int i = 0; i < NAME_TRIES; i++) {
        char *name = memory_format("%.*s.flamepipe-%d-%d", folder_length(output->path), output->path, getpid(), i);
        int result = unnamed < 0 ? open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)
                                 : linkat(AT_FDCWD, source, AT_FDCWD, name, AT_SYMLINK_FOLLOW);
        if (result >= 0) {
            output->temporary = name;
            return result;
        }
        int failure = errno;
        free(name);
        errno = failure;
        if (failure != EEXIST)
            break;
    }
    return -1;
}

/* A file without a name leaves nothing behind, however the process ends. */
static int open_temporary(struct output *output)
{
    char *folder = memory_format("%.*s.", folder_length(output->path), output->path);
    int fd = access("/proc/self/fd", X_OK) == 0 ? open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666) : -1;
    free(folder);
    return fd >= 0 ? fd : name_temporary(output, -1);
}

static FILE *open_file(struct output *output, const char *path)
{
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (!exists || S_ISREG(status.st_mode))
        output->path = follow_links(path);
    if (!output->path)
        return fopen(path, "ae");
    if (exists && access(path, W_OK) != 0)
        return NULL;
    int fd = open_temporary(output);
    if (fd >= 0 && exists)
        fchmod(fd, status.st_mode & 0777);
    return fd >= 0 ? fdopen(fd, "w") : NULL;
}

bool output_init(struct output *output, const char *path, bool binary, struct error *error)
{
    /* Past a limit on file size, a write then fails like one to a full disk, and does not end the process. */
    signal(SIGXFSZ, SIG_IGN);
    bool standard = !path || strcmp(path, "-") == 0;
    *output = (struct output){.name = standard ? "standard output" : path};
    output->stream = standard ? stdout : open_file(output, path);
    if (!output->stream)
        error_system(error, errno, "%s: cannot write", output->name);
    else if (binary && isatty(fileno(output->stream)))
        error_usage(error, "this output is binary and is not written to a terminal; redirect it, or use -o FILE");
    else
        return true;
    output_deinit(output);
    return false;
}

bool output_commit(struct output *output, struct error *error)
{
    /* After a write that failed earlier, errno is the only record of why, and may be stale. */
    bool done = fflush(output->stream) == 0 && !ferror(output->stream);
    if (done && output->path) {
        done = (output->temporary || name_temporary(output, fileno(output->stream)) >= 0);
        if (done) {
            done = fclose(output->stream) == 0 && rename(output->temporary, output->path) == 0;
            output->stream = NULL;
        }
    }
    if (!done)
        return error_system(error, errno ? errno : EIO, "%s: cannot write", output->name);
    free(output->temporary);
    output->temporary = NULL;
    return true;
}

void output_deinit(struct output *output)
{
    if (output->stream && output->stream != stdout)
        fclose(output->stream);
    if (output->temporary)
        unlink(output->temporary);
    free(output->temporary);
    free(output->path);
    *output = (struct output){0};
}

bool output_commit_standard(struct error *error)
{
    CLEANUP(output_deinit) struct output output = {0};
    return output_init(&output, NULL, false, error) && output_commit(&output, error);
}
