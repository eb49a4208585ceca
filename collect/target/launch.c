#include "collect/target/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collect/system/clock.h"
#include "collect/target/cpu_time.h"

/* A failed write must reach us as an error, and an exit as a status. */
static const struct {
    int signal;
    bool ignore;
} own_dispositions[] = {{SIGPIPE, true}, {SIGXFSZ, true}, {SIGCHLD, false}};

void launch_prepare_self(struct target *target)
{
    pthread_sigmask(SIG_BLOCK, NULL, &target->signal_mask);
    sigemptyset(&target->ignored_signals);
    for (size_t i = 0; i < COUNT_OF(own_dispositions); i++)
        if (signal(own_dispositions[i].signal, own_dispositions[i].ignore ? SIG_IGN : SIG_DFL) == SIG_IGN)
            sigaddset(&target->ignored_signals, own_dispositions[i].signal);
    getrlimit(RLIMIT_NOFILE, &target->file_limit);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){target->file_limit.rlim_max, target->file_limit.rlim_max});
}

static void restore_for_program(const struct target *target)
{
    for (size_t i = 0; i < target->variables.count; i++)
        putenv(target->variables.items[i]);

    if (target->divert_output && dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
        close(STDOUT_FILENO);
    for (size_t i = 0; i < COUNT_OF(own_dispositions); i++) {
        int number = own_dispositions[i].signal;
        signal(number, sigismember(&target->ignored_signals, number) ? SIG_IGN : SIG_DFL);
    }
    setrlimit(RLIMIT_NOFILE, &target->file_limit);
}

static _Noreturn void run_child(const struct target *target, int gate, int report)
{
    restore_for_program(target);
    char go;
    if (TEMP_FAILURE_RETRY(read(gate, &go, 1)) != 1)
        _exit(EXIT_COLLECT_FAILED);
    sigprocmask(SIG_SETMASK, &target->signal_mask, NULL);
    execvp(target->command[0], target->command);
    int cause = errno;
    if (write(report, &cause, sizeof cause) < 0)
        _exit(EXIT_COLLECT_FAILED);
    _exit(cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

static void close_once(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

bool launch_hold(struct target *target, struct error *error)
{
    int gate[2] = {-1, -1}, report[2] = {-1, -1};
    pid_t child = pipe2(gate, O_CLOEXEC) == 0 && pipe2(report, O_CLOEXEC) == 0 ? fork() : -1;
    if (child == 0) {
        close(gate[1]);
        run_child(target, gate[0], report[1]);
    }
    int cause = errno;
    close_once(&gate[0]);
    close_once(&report[1]);
    target->gate = gate[1];
    target->exec_report = report[0];
    if (child < 0)
        return error_system(error, cause, "cannot start a process for %s", target->command[0]);
    target->child = child;
    if (target->scope == SCOPE_PROGRAM)
        ARRAY_PUSH(&target->pids, child);
    return true;
}

void launch_discard(struct target *target)
{
    if (target->gate >= 0 && target->child > 0) {
        kill(target->child, SIGKILL);
        int status;
        while (waitpid(target->child, &status, 0) > 0 && WIFSTOPPED(status))
            continue;
        target->child = 0;
        if (target->scope == SCOPE_PROGRAM)
            target->pids.count = 0;
    }
    close_once(&target->gate);
    close_once(&target->exec_report);
    for (size_t i = 0; i < target->variables.count; i++)
        free(target->variables.items[i]);
    target->variables.count = 0;
}

void launch_release(struct target *target)
{
    target->child_start_time = clock_read(CLOCK_MONOTONIC);
    /* Fails only if the process was killed, which its status will tell. */
    (void)!write(target->gate, "", 1);
    close_once(&target->gate);
}

bool launch_check_exec(struct target *target, struct error *error)
{
    int cause;
    bool failed = read(target->exec_report, &cause, sizeof cause) == sizeof cause;
    close_once(&target->exec_report);
    if (!failed)
        return true;
    const char *name = target->command[0];
    if (cause == ENOENT && !strchr(name, '/') && access(name, X_OK) == 0)
        return error_set(error, "cannot run %s: it is not on the PATH; write ./%s for the one here", name, name);
    return error_system(error, cause, "cannot run %s", name);
}

bool launch_has_ended(pid_t child)
{
    siginfo_t change = {0};
    return child > 0 && waitid(P_PID, (id_t)child, &change, WEXITED | WNOHANG | WNOWAIT) == 0 && change.si_pid &&
           (change.si_code == CLD_EXITED || change.si_code == CLD_KILLED || change.si_code == CLD_DUMPED);
}

void launch_reap(struct target *target)
{
    if (target->child_ended || !launch_has_ended(target->child))
        return;
    target->child_end_time = clock_read(CLOCK_MONOTONIC);
    cpu_time_of_process(target, target->child, &target->child_own_ns);
    target->child_ended = wait4(target->child, &target->child_status, 0, &target->child_usage) > 0;
}

char *launch_find_program(const char *name)
{
    if (strchr(name, '/'))
        return memory_format("%s", name);
    const char *search = getenv("PATH");
    struct span rest = span_of(search ? search : "/bin:/usr/bin"), folder;
    while (span_take_field(&rest, ':', &folder)) {
        char *path = memory_format("%.*s%s%s", SPAN_ARGS(folder), folder.size ? "/" : "", name);
        struct stat status;
        if (access(path, X_OK) == 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode))
            return path;
        free(path);
    }
    return NULL;
}
