#include "collect/events/tracefs.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collect/system/loop.h"
#include "collect/system/procfs.h"
#include "formats/recording/tracepoint.h"

#define USUAL_MOUNT_POINT "/sys/kernel/tracing"
#define FOLDER_FLAGS (O_RDONLY | O_DIRECTORY | O_CLOEXEC)
/* The kernel may take a moment to release the events of a process that was killed. */
#define REMOVAL_ATTEMPTS 3000
#define REMOVAL_PAUSE_US 10000

/* A thread of its own, since the new namespace ends with it while the descriptor lives on. */
static void *mount_privately(void *folder)
{
    if (unshare(CLONE_NEWNS) == 0 && mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0 &&
        mount("tracefs", USUAL_MOUNT_POINT, "tracefs", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL) == 0)
        *(int *)folder = open(USUAL_MOUNT_POINT, FOLDER_FLAGS);
    return NULL;
}

static bool open_tracefs(struct tracefs *tracefs, struct error *error)
{
    if (tracefs->is_open)
        return true;
    char *mounted = procfs_mount_point("tracefs", NULL);
    tracefs->folder = mounted ? open(mounted, FOLDER_FLAGS) : -1;
    free(mounted);
    pthread_t thread;
    if (tracefs->folder < 0 && pthread_create(&thread, NULL, mount_privately, &tracefs->folder) == 0)
        pthread_join(thread, NULL);
    tracefs->is_open = tracefs->folder >= 0;
    return tracefs->is_open || error_set(error, "tracepoints and calls need tracefs, which %s",
                                         geteuid() ? "is for root alone; run it as `sudo flamepipe collect`"
                                                   : "cannot be mounted here; a container needs --privileged");
}

/* Returns errno, or 0. Never O_TRUNC, which removes everyone's probes. */
static int send_command(const struct tracefs *tracefs, const char *command)
{
    int fd = openat(tracefs->folder, "uprobe_events", O_WRONLY | O_APPEND | O_CLOEXEC);
    int cause = fd >= 0 && write(fd, command, strlen(command)) > 0 ? 0 : errno;
    if (fd >= 0)
        close(fd);
    return cause;
}

static void close_all_but(int first, int second)
{
    CLEANUP(buffer_deinit) struct buffer names = {0};
    procfs_list(&names, "/proc/self/fd");
    uint64_t fd;
    for (struct span rest = buffer_span(&names); span_take_decimal(&rest, &fd); span_take(&rest, SPAN("\n")))
        if ((int)fd != first && (int)fd != second)
            close((int)fd);
}

/* Gets a byte for each probe, and removes them all when the pipe closes. */
static _Noreturn void run_remover(const struct tracefs *tracefs, int pipe_end)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    setsid();
    close_all_but(tracefs->folder, pipe_end);
    unsigned count = 0;
    for (char byte; read(pipe_end, &byte, 1) == 1;)
        count++;
    for (unsigned number = 1; number <= count; number++) {
        char command[96];
        snprintf(command, sizeof command, "-:%s/call_%u\n", tracefs->group, number);
        for (int i = 0; i < REMOVAL_ATTEMPTS && send_command(tracefs, command) == EBUSY; i++)
            usleep(REMOVAL_PAUSE_US);
    }
    _exit(0);
}

static bool start_remover(struct tracefs *tracefs, struct error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_system(error, errno, "cannot make a pipe");
    /* A pid alone is not unique among containers. */
    snprintf(tracefs->group, sizeof tracefs->group, "flamepipe_%d_%" PRIx64, getpid(), loop_now());
    pid_t remover = fork();
    if (remover == 0)
        run_remover(tracefs, ends[0]);
    int cause = errno;
    close(ends[0]);
    if (remover < 0) {
        close(ends[1]);
        return error_system(error, cause, "cannot start the process that removes probes");
    }
    tracefs->remover = remover;
    tracefs->remover_pipe = ends[1];
    return true;
}

void tracefs_deinit(struct tracefs *tracefs)
{
    if (tracefs->remover) {
        close(tracefs->remover_pipe);
        waitpid(tracefs->remover, NULL, 0);
    }
    if (tracefs->is_open)
        close(tracefs->folder);
}

bool tracefs_find(struct tracefs *tracefs, struct span group, struct span name, uint64_t *id, struct error *error)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    if (!open_tracefs(tracefs, error))
        return false;
    if (!procfs_read(&text, "/proc/self/fd/%d/events/%.*s/%.*s/id", tracefs->folder, SPAN_ARGS(group),
                     SPAN_ARGS(name)) &&
        errno == EACCES)
        return error_system(error, errno, "cannot read tracefs; run it as `sudo flamepipe collect`");
    struct span digits = buffer_span(&text);
    return span_take_decimal(&digits, id) ||
           error_usage(error, "there is no such tracepoint; `collect --list %.*s` shows those of its group",
                       SPAN_ARGS(group));
}

void tracefs_read_format(const struct tracefs *tracefs, struct span group, struct span name, uint64_t id,
                         struct buffer *out)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    if (procfs_read(&text, "/proc/self/fd/%d/events/%.*s/%.*s/format", tracefs->folder, SPAN_ARGS(group),
                    SPAN_ARGS(name)))
        buffer_add(out, tracepoint_format_in(buffer_span(&text), id));
}

/* The file goes by its descriptor, since a command has no way to quote a path. */
static int define_probe(const struct tracefs *tracefs, const char *name, const struct function *function)
{
    int file = open(function->path, O_PATH | O_CLOEXEC), cause = file < 0 ? errno : 0;
    for (size_t i = 0; !cause && i < function->offsets.count; i++) {
        char command[160];
        snprintf(command, sizeof command, "p:%s/%s /proc/self/fd/%d:0x%" PRIx64 "\n", tracefs->group, name, file,
                 function->offsets.items[i]);
        cause = send_command(tracefs, command);
    }
    if (file >= 0)
        close(file);
    return cause;
}

bool tracefs_add_probe(struct tracefs *tracefs, const struct function *function, uint64_t *id, struct error *error)
{
    if (!open_tracefs(tracefs, error) || (!tracefs->remover && !start_remover(tracefs, error)))
        return false;
    char name[24];
    snprintf(name, sizeof name, "call_%u", ++tracefs->probe_count);
    int cause = write(tracefs->remover_pipe, "", 1) == 1 ? define_probe(tracefs, name, function) : errno;
    if (cause)
        return error_system(error, cause, "cannot place a probe in %s", function->path);
    return tracefs_find(tracefs, span_of(tracefs->group), span_of(name), id, error);
}

bool tracefs_list(struct tracefs *tracefs, struct buffer *names, struct error *error)
{
    return open_tracefs(tracefs, error) &&
           (procfs_read(names, "/proc/self/fd/%d/available_events", tracefs->folder) ||
            error_system(error, errno, "cannot read tracefs; run it as `sudo flamepipe collect`"));
}
