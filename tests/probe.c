/* Asks this machine what it allows the caller, so that a test never asks flamepipe whether to test flamepipe. It shares
 * no code with the product.
 *
 * Usage: probe perf_event|kernel|ptrace|attach|tracefs
 * Exits 0 for yes. For no, it exits 77 and prints why a test must skip. Any other status is a fault of the probe. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <linux/perf_event.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    YES = 0,
    FAULT = 2,
    NO = 77
};

static bool opens_cpu_clock(bool with_kernel)
{
    struct perf_event_attr attr = {.size = sizeof attr,
                                   .type = PERF_TYPE_SOFTWARE,
                                   .config = PERF_COUNT_SW_CPU_CLOCK,
                                   .sample_period = 1000000,
                                   .sample_type = PERF_SAMPLE_IP,
                                   .disabled = 1,
                                   .exclude_kernel = !with_kernel};
    return syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0) >= 0;
}

static bool may_sample(void)
{
    return opens_cpu_clock(false);
}

/* A kernel that hides its addresses lists them all as 0. */
static bool may_see_kernel(void)
{
    FILE *symbols = fopen("/proc/kallsyms", "r");
    if (!symbols)
        return false;
    bool shown = false;
    for (char line[1024]; !shown && fgets(line, sizeof line, symbols);)
        shown = strtoull(line, NULL, 16) != 0;
    fclose(symbols);
    return shown && opens_cpu_clock(true);
}

static pid_t must_fork(void)
{
    pid_t pid = fork();
    if (pid < 0) {
        perror("probe: fork");
        exit(FAULT);
    }
    return pid;
}

static bool may_trace_child(void)
{
    pid_t child = must_fork();
    if (child == 0) {
        pause();
        _exit(0);
    }
    bool allowed = ptrace(PTRACE_SEIZE, child, NULL, NULL) == 0;
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    return allowed;
}

/* A child traces this process, which is not its descendant. Yama tells the two cases apart. */
static bool may_trace_stranger(void)
{
    pid_t child = must_fork();
    if (child == 0)
        _exit(ptrace(PTRACE_SEIZE, getppid(), NULL, NULL) != 0);
    int status;
    return waitpid(child, &status, 0) == child && status == 0;
}

/* Where tracefs is not mounted, it is mounted for this process alone. */
static bool may_use_tracefs(void)
{
    if (access("/sys/kernel/tracing/events", F_OK) != 0 && unshare(CLONE_NEWNS) == 0 &&
        mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0)
        mount("none", "/sys/kernel/tracing", "tracefs", 0, NULL);
    return access("/sys/kernel/tracing/events/sched/sched_switch/id", R_OK) == 0 &&
           access("/sys/kernel/tracing/uprobe_events", W_OK) == 0 && opens_cpu_clock(true);
}

static const struct {
    const char *name;
    bool (*ask)(void);
    const char *refusal;
} questions[] = {
    {"perf_event", may_sample, "perf_event_open is refused"},
    {"kernel", may_see_kernel, "the kernel may not be sampled, or hides its addresses"},
    {"ptrace", may_trace_child, "ptrace is refused"},
    {"attach", may_trace_stranger, "attaching to a running process is refused"},
    {"tracefs", may_use_tracefs, "tracefs cannot be used"},
};

int main(int argc, char **argv)
{
    for (size_t i = 0; argc == 2 && i < sizeof questions / sizeof questions[0]; i++) {
        if (strcmp(argv[1], questions[i].name) != 0)
            continue;
        if (questions[i].ask())
            return YES;
        puts(questions[i].refusal);
        return NO;
    }
    fputs("usage: probe perf_event|kernel|ptrace|attach|tracefs\n", stderr);
    return FAULT;
}
