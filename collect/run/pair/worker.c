#include "collect/run/pair/worker.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collect/events/sampling.h"
#include "collect/run/driver.h"
#include "collect/run/pair/counter.h"
#include "collect/stream/stream.h"
#include "collect/system/loop.h"
#include "collect/target/launch.h"

#define ERROR_BYTES_SHOWN 4096

struct message {
    enum worker_state state;
    struct worker_report report; /* `engine` is a constant, which has one address in both processes */
};

/* In the worker's own process. */
struct job {
    const struct worker_task *task;
    int socket, counter;
    struct worker_report report;
};

static void tell(const struct job *job, enum worker_state state)
{
    struct message message = {state, job->report};
    send(job->socket, &message, sizeof message, MSG_NOSIGNAL);
}

static void wait_for_go(void *context, pid_t program, const char *engine)
{
    struct job *job = context;
    const cpu_set_t *cpus = job->task->cpus;
    job->report.program = program;
    job->report.engine = engine;
    job->counter = counter_open(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, program);
    if (cpus && sched_setaffinity(program, sizeof *cpus, cpus) != 0) {
        struct error error;
        error_fill(&error, EXIT_BAD_INPUT, errno, "cannot choose the CPUs of %s", job->task->command[0]);
        diagnostics_fail(job->task->diagnostics, &error);
        kill(program, SIGKILL);
    }
    tell(job, WORKER_READY);
    char go;
    if (TEMP_FAILURE_RETRY(read(job->socket, &go, 1)) != 1)
        kill(program, SIGKILL);
}

static bool replace_descriptor(int fd, const char *path, int flags)
{
    int opened = open(path, flags);
    return opened >= 0 && (opened == fd || (dup2(opened, fd) == fd && close(opened) == 0));
}

static bool open_input_anew(void)
{
    struct stat status;
    if (fstat(STDIN_FILENO, &status) != 0 || !S_ISREG(status.st_mode))
        return replace_descriptor(STDIN_FILENO, "/dev/null", O_RDONLY);
    off_t position = lseek(STDIN_FILENO, 0, SEEK_CUR);
    return replace_descriptor(STDIN_FILENO, "/proc/self/fd/0", O_RDONLY) &&
           lseek(STDIN_FILENO, position, SEEK_SET) == position;
}

static bool redirect(const struct worker *worker, struct error *error)
{
    if (!open_input_anew())
        return error_system(error, errno, "cannot open standard input again for another run");
    bool done = worker->errors < 0 ? dup2(STDERR_FILENO, STDOUT_FILENO) >= 0
                                   : replace_descriptor(STDOUT_FILENO, "/dev/null", O_WRONLY) &&
                                         dup2(worker->errors, STDERR_FILENO) >= 0;
    return done || error_system(error, errno, "cannot redirect the program's output");
}

static int record(struct job *job, int recording)
{
    const struct worker_task *task = job->task;
    /* These options speak of the paired recording as a whole. */
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", recording);
    struct stream_settings *output = options_values(task->options, &stream_options);
    output->path = path;
    output->compress = false;
    ((struct driver_settings *)options_values(task->options, &driver_options))->duration = 0;
    ((struct sampling *)options_values(task->options, &sampling_options))->has_twin = task->cpus != NULL;
    int status = driver_run(&(struct driver_job){task->command, wait_for_go, job}, task->options, task->diagnostics);
    output->path = NULL;
    return status;
}

static _Noreturn void work(const struct worker *worker, const struct worker_task *task, int socket)
{
    struct job job = {task, socket, .counter = -1};
    struct error error;
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    sigprocmask(SIG_SETMASK, task->signal_mask, NULL);
    if (redirect(worker, &error)) {
        job.report.status = record(&job, worker->recording);
    } else {
        diagnostics_fail(task->diagnostics, &error);
        job.report.status = EXIT_COLLECT_FAILED;
    }
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    job.report.cpu_ns = clock_of_timeval(usage.ru_utime) + clock_of_timeval(usage.ru_stime);
    job.report.peak_bytes = (uint64_t)usage.ru_maxrss << 10;
    job.report.instructions = counter_finish(job.counter);
    tell(&job, WORKER_ENDED);
    _exit(EXIT_DONE);
}

static bool create_unlinked(int *fd, struct error *error)
{
    const char *folder = getenv("TMPDIR");
    char *path = memory_format("%s/flamepipe-XXXXXX", folder && folder[0] ? folder : "/tmp");
    *fd = mkostemp(path, O_CLOEXEC);
    bool done =
        (*fd >= 0 && unlink(path) == 0) || error_system(error, errno, "cannot make %s to hold a run; set TMPDIR", path);
    free(path);
    return done;
}

bool worker_start(struct worker *worker, const struct worker_task *task, struct error *error)
{
    *worker = (struct worker){
        .state = WORKER_ENDED, .socket = -1, .recording = -1, .errors = -1, .report.status = EXIT_COLLECT_FAILED};
    if (!create_unlinked(&worker->recording, error) ||
        (!task->shows_output && !create_unlinked(&worker->errors, error)))
        return false;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return error_system(error, errno, "cannot start a process for %s", task->command[0]);
    worker->socket = ends[0];
    worker->pid = fork();
    if (worker->pid == 0) {
        close(ends[0]);
        work(worker, task, ends[1]);
    }
    int cause = errno;
    close(ends[1]);
    if (worker->pid < 0)
        return error_system(error, cause, "cannot start a process for %s", task->command[0]);
    worker->state = WORKER_STARTING;
    return true;
}

void worker_receive(struct worker *worker)
{
    struct message message;
    if (read(worker->socket, &message, sizeof message) != sizeof message)
        message = (struct message){WORKER_ENDED, {.status = EXIT_COLLECT_FAILED}};
    worker->state = message.state;
    worker->report = message.report;
    if (worker->state == WORKER_ENDED) {
        worker->elapsed_ns = loop_now() - worker->start_time;
        waitpid(worker->pid, NULL, 0);
    }
}

void worker_go(struct worker *worker)
{
    if (worker->state != WORKER_READY)
        return;
    worker->state = WORKER_RUNNING;
    worker->start_time = loop_now();
    send(worker->socket, "", 1, MSG_NOSIGNAL);
}

void worker_signal(const struct worker *worker, int number)
{
    if (worker->state != WORKER_UNUSED && worker->state != WORKER_ENDED)
        kill(worker->pid, number);
}

void worker_show_errors(const struct worker *worker)
{
    char text[ERROR_BYTES_SHOWN];
    off_t size = worker->errors < 0 ? 0 : lseek(worker->errors, 0, SEEK_END);
    off_t start = size > ERROR_BYTES_SHOWN ? size - ERROR_BYTES_SHOWN : 0;
    ssize_t count = size > 0 ? pread(worker->errors, text, sizeof text, start) : 0;
    if (count > 0)
        fprintf(stderr, "%.*s%s", (int)count, text, text[count - 1] == '\n' ? "" : "\n");
}

void worker_deinit(struct worker *worker)
{
    const int fds[] = {worker->socket, worker->recording, worker->errors};
    for (size_t i = 0; worker->state != WORKER_UNUSED && i < COUNT_OF(fds); i++)
        if (fds[i] >= 0)
            close(fds[i]);
    *worker = (struct worker){0};
}

bool worker_check_input(struct error *error)
{
    struct stat status;
    int waiting = 0;
    if (fstat(STDIN_FILENO, &status) == 0 && (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)))
        ioctl(STDIN_FILENO, FIONREAD, &waiting);
    return waiting == 0 || error_usage(error, "standard input is a pipe, which only one run could read; give the "
                                              "programs their input with `< FILE`, or none with `< /dev/null`");
}
