#include "collect/stream/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define PRIVATE_MODE 0600
/* The most that an ordinary user may ask for by default. */
#define PIPE_SIZE (1 << 20)

static bool is_standard_output(const struct stat *status)
{
    struct stat output;
    return !S_ISCHR(status->st_mode) && fstat(STDOUT_FILENO, &output) == 0 && output.st_dev == status->st_dev &&
           output.st_ino == status->st_ino;
}

static int open_file(const char *path, bool *created)
{
    int fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY | O_CREAT | O_EXCL, PRIVATE_MODE);
    *created = fd >= 0;
    return fd < 0 && errno == EEXIST ? open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY | O_CREAT, PRIVATE_MODE) : fd;
}

bool destination_init(struct destination *destination, const char *path, struct error *error)
{
    *destination = (struct destination){.name = memory_format("%s", path ? path : "standard output")};
    destination->fd = path ? open_file(path, &destination->was_created) : fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
    struct stat status;
    if (destination->fd < 0 || fstat(destination->fd, &status) != 0)
        return error_system(error, errno, "cannot write %s", destination->name);
    if (isatty(destination->fd))
        return error_usage(error, "a recording is binary, and is not written to a terminal; use `collect PROGRAM | "
                                  "fold | render > out.svg`, or -o FILE");
    destination->is_standard_output = !path || is_standard_output(&status);
    destination->needs_emptying = path && S_ISREG(status.st_mode);
    destination->is_pipe = S_ISFIFO(status.st_mode);
    if (destination->is_pipe)
        fcntl(destination->fd, F_SETPIPE_SZ, PIPE_SIZE);
    return true;
}

bool destination_init_numbered(struct destination *destination, const char *path, unsigned *number, struct error *error)
{
    *destination = DESTINATION_NONE;
    do {
        free(destination->name);
        destination->name = memory_format("%s.%04u", path, ++*number);
        destination->fd = open(destination->name, O_WRONLY | O_CLOEXEC | O_CREAT | O_EXCL, PRIVATE_MODE);
    } while (destination->fd < 0 && errno == EEXIST);
    destination->was_created = destination->fd >= 0;
    return destination->was_created || error_system(error, errno, "cannot write %s", destination->name);
}

bool destination_begin(struct destination *destination, struct error *error)
{
    bool was_created = destination->was_created;
    destination->was_created = false;
    if (was_created || !destination->needs_emptying)
        return true;
    /* Another user's file, or one on a file system without modes, is the user's own choice. */
    fchmod(destination->fd, PRIVATE_MODE);
    return ftruncate(destination->fd, 0) == 0 || error_system(error, errno, "cannot empty %s", destination->name);
}

void destination_deinit(struct destination *destination)
{
    if (destination->was_created)
        unlink(destination->name);
    if (destination->fd >= 0)
        close(destination->fd);
    free(destination->name);
    *destination = DESTINATION_NONE;
}

bool destination_is_abandoned(const struct destination *destination)
{
    struct pollfd polled = {.fd = destination->fd};
    return destination->is_pipe && poll(&polled, 1, 0) > 0 && (polled.revents & POLLERR);
}
