#include "collect/target/target.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collect/system/procfs.h"
#include "collect/target/descendants.h"
#include "collect/target/launch.h"

struct target_settings {
    struct option_texts pids;
    bool children, all;
    const char *cgroup;
};

static const struct option_spec specs[] = {
    {"pid", 'p', OPTION_TEXTS, offsetof(struct target_settings, pids), "PID[,PID]", "attach to running processes",
     .common = true},
    {"children", 0, OPTION_FLAG, offsetof(struct target_settings, children),
     .help = "with -p, also attach to the processes that already run below those"},
    {"all-cpus", 'a', OPTION_FLAG, offsetof(struct target_settings, all), .help = "profile the whole machine"},
    {"cgroup", 0, OPTION_TEXT, offsetof(struct target_settings, cgroup), "PATH",
     .help = "profile what runs in this cgroup and those below it"},
    {0},
};

const struct option_group target_options = {"What to profile", specs, sizeof(struct target_settings), NULL};

static void watch_process(struct target *target, pid_t pid)
{
    ARRAY_PUSH(&target->pids, pid);
    ARRAY_PUSH(&target->pid_fds, (int)syscall(SYS_pidfd_open, pid, 0));
}

static void look_for_children(struct target *target, bool wanted)
{
    struct pid_list found = {0};
    descendants_find(&target->pids, &found);
    for (size_t i = 0; wanted && i < found.count; i++)
        watch_process(target, found.items[i]);
    target->children_left_out = wanted ? 0 : found.count;
    free(found.items);
}

static bool add_process(struct target *target, struct span text, struct error *error)
{
    struct span rest = text;
    uint64_t number;
    if (!span_take_decimal(&rest, &number) || rest.size || number == 0 || number > INT_MAX)
        return error_usage(error, "-p: '%.*s' is not a process id", SPAN_ARGS(text));
    pid_t pid = (pid_t)procfs_status_number((pid_t)number, "Tgid");
    if (pid <= 0)
        return error_set(error, "there is no process %d", (int)number);
    for (size_t i = 0; i < target->pids.count; i++)
        if (target->pids.items[i] == pid)
            return true;
    watch_process(target, pid);
    return true;
}

static bool add_processes(struct target *target, const struct option_texts *lists, struct error *error)
{
    for (size_t i = 0; i < lists->count; i++)
        for (const char *at = lists->items[i]; *at;) {
            /* Spaces and line ends too, for -p "$(pgrep name)". */
            size_t size = strcspn(at, ", \n");
            if (size && !add_process(target, (struct span){at, size}, error))
                return false;
            at += size ? size : 1;
        }
    return target->pids.count || error_usage(error, "-p was given no process id");
}

static bool is_cgroup(const char *folder)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/cgroup.procs", folder);
    return access(path, F_OK) == 0;
}

static bool find_cgroup(struct target *target, const char *name, struct error *error)
{
    if (is_cgroup(name)) {
        target->cgroup = memory_format("%s", name);
        return true;
    }
    char *root = procfs_mount_point("cgroup", "perf_event") ?: procfs_mount_point("cgroup2", NULL);
    target->cgroup = memory_format("%s/%s", root ? root : "/sys/fs/cgroup", name);
    free(root);
    return (*name && is_cgroup(target->cgroup)) ||
           error_set(error, "there is no cgroup '%s'; /proc/PID/cgroup names that of a process", name);
}

bool target_init(struct target *target, char **command, const struct options *options, struct error *error)
{
    const struct target_settings *settings = options_values(options, &target_options);
    *target = (struct target){.command = command[0] ? command : NULL, .gate = -1, .exec_report = -1};
    launch_prepare_self(target);
    if (settings->pids.count && (settings->all || settings->cgroup))
        return error_usage(error, "-p cannot be used with -a or --cgroup");
    if (settings->pids.count) {
        target->scope = SCOPE_PROCESSES;
        if (!add_processes(target, &settings->pids, error))
            return false;
        look_for_children(target, settings->children);
        return true;
    }
    if (settings->children)
        return error_usage(error, "--children needs -p; the children of a program that collect starts are always "
                                  "recorded");
    if (settings->all || settings->cgroup) {
        target->scope = SCOPE_SYSTEM;
        return !settings->cgroup || find_cgroup(target, settings->cgroup, error);
    }
    return target->command || error_usage(error, "name a program to run, or a process with -p PID; see --help");
}

void target_deinit(struct target *target)
{
    launch_discard(target);
    for (size_t i = 0; i < target->pid_fds.count; i++)
        if (target->pid_fds.items[i] >= 0)
            close(target->pid_fds.items[i]);
    free(target->pid_fds.items);
    free(target->pids.items);
    free(target->variables.items);

    free(target->cgroup);
}

void target_set_variable(struct target *target, const char *name, const char *value)
{
    ARRAY_PUSH(&target->variables, memory_format("%s=%s", name, value));
}

const char *target_variable(const struct target *target, const char *name)
{
    for (size_t i = target->variables.count; i-- > 0;) {
        struct span rest = span_of(target->variables.items[i]);
        if (span_take(&rest, span_of(name)) && span_take(&rest, SPAN("=")))
            return rest.data;
    }
    return getenv(name);
}

void target_extend_variable(struct target *target, const char *name, const char *addition)
{
    const char *value = target_variable(target, name) ?: "";
    ARRAY_PUSH(&target->variables, memory_format("%s=%s%s%s", name, addition, *value ? " " : "", value));
}

uid_t target_uid(const struct target *target)
{
    long long uid = target->scope == SCOPE_PROCESSES ? procfs_status_number(target->pids.items[0], "Uid") : -1;
    return uid < 0 ? geteuid() : (uid_t)uid;
}

void target_describe(const struct target *target, struct buffer *out)
{
    if (target->scope == SCOPE_SYSTEM) {
        buffer_format(out, "%s%s", target->cgroup ? "cgroup " : "all processes", target->cgroup ?: "");
    } else if (target->scope == SCOPE_PROGRAM) {
        for (char **word = target->command; *word; word++)
            buffer_format(out, "%s%s", word == target->command ? "" : " ", *word);
    } else {
        CLEANUP(buffer_deinit) struct buffer line = {0};
        procfs_read(&line, "/proc/%d/cmdline", target->pids.items[0]);
        for (size_t i = 0; i < line.size; i++)
            if (!line.data[i])
                line.data[i] = ' ';
        buffer_add(out, span_trim(buffer_span(&line)));
    }
}

static bool process_has_ended(pid_t pid, int pid_fd)
{
    if (pid_fd < 0)
        return kill(pid, 0) != 0 && errno == ESRCH;
    return poll(&(struct pollfd){pid_fd, POLLIN, 0}, 1, 0) > 0;
}

bool target_has_ended(const struct target *target)
{
    if (target->child_ended || target->scope != SCOPE_PROCESSES)
        return target->child_ended;
    for (size_t i = 0; i < target->pids.count; i++)
        if (!process_has_ended(target->pids.items[i], target->pid_fds.items[i]))
            return false;
    return true;
}
