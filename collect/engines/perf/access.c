#include "collect/engines/perf/access.h"

#include <errno.h>
#include <linux/seccomp.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collect/system/procfs.h"

int access_open(const struct perf_event_attr *attr, pid_t pid, int cpu, unsigned long flags)
{
    struct perf_event_attr copy = *attr;
    int fd = (int)syscall(SYS_perf_event_open, &copy, pid, cpu, -1, flags | PERF_FLAG_FD_CLOEXEC);
    if (fd >= 0 || !attr->exclude_guest || (errno != EINVAL && errno != EOPNOTSUPP))
        return fd;
    /* Intel's precise sampling may demand the bit, and AMD's cannot honour it. */
    copy = *attr;
    copy.exclude_guest = 0;
    return (int)syscall(SYS_perf_event_open, &copy, pid, cpu, -1, flags | PERF_FLAG_FD_CLOEXEC);
}

struct perf_event_attr access_idle_attr(void)
{
    struct perf_event_attr attr;
    perf_attr_init(&attr, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
    attr.disabled = attr.exclude_kernel = attr.exclude_hv = attr.exclude_callchain_kernel = 1;
    return attr;
}

int access_try(const struct perf_event_attr *attr)
{
    struct perf_event_attr idle = *attr;
    idle.disabled = 1;
    int fd = access_open(&idle, 0, -1, 0);
    if (fd < 0)
        return errno;
    close(fd);
    return 0;
}

static bool explain_refusal(int cause, struct error *error)
{
    long long paranoid = procfs_number(PARANOID_PATH, 2);
    if (cause == EACCES && paranoid > 2)
        return error_set(error, "perf_event_paranoid is %lld (`sudo sysctl kernel.perf_event_paranoid=2` enables perf)",
                         paranoid);
    if (procfs_status_number(getpid(), "Seccomp") == SECCOMP_MODE_FILTER)
        return error_set(error,
                         "a seccomp filter refuses perf_event_open (in Docker, `--cap-add PERFMON` enables perf)");
    if (cause == ENOSYS)
        return error_set(error, "this kernel has no perf_event_open (one built with CONFIG_PERF_EVENTS enables perf)");
    return error_set(error, "perf_event_open: %s (`collect --doctor` says more)", strerror(cause));
}

bool access_probe(struct perf_access *access, struct error *error)
{
    struct perf_event_attr idle = access_idle_attr(), kernel = idle, lost = idle, build_ids = idle;
    int cause = access_try(&idle);
    if (cause)
        return explain_refusal(cause, error);
    kernel.exclude_kernel = 0;
    lost.read_format = FORMAT_LOST;
    perf_attr_set_flag(&build_ids, ATTR_BUILD_ID, true);
    *access = (struct perf_access){.sees_kernel = access_try(&kernel) == 0,
                                   .counts_lost = access_try(&lost) == 0,
                                   .gives_build_ids = access_try(&build_ids) == 0};
    return true;
}

bool access_is_unsupported(int cause)
{
    return cause == ENOENT || cause == ENODEV || cause == ENXIO || cause == EOPNOTSUPP || cause == EINVAL;
}

static void explain_denial(const char *name, const struct target *target, struct error *error)
{
    if (target->scope == SCOPE_SYSTEM)
        error_fill(error, EXIT_BAD_INPUT, 0,
                   "-a and --cgroup need privileges (run as root, or `sudo sysctl kernel.perf_event_paranoid=0`)");
    else if (target->scope == SCOPE_PROCESSES)
        error_fill(error, EXIT_BAD_INPUT, 0,
                   "perf may not watch a process that is another user's or has changed its user (run as root)");
    else
        error_fill(error, EXIT_BAD_INPUT, 0, "the event %s is not permitted (run as root)", name);
}

enum start_result access_explain(int cause, const char *name, const struct target *target, struct error *error)
{
    if (cause == EACCES || cause == EPERM) {
        explain_denial(name, target, error);
    } else if (cause == EMFILE) {
        error_fill(error, EXIT_BAD_INPUT, 0,
                   "perf needs two descriptors for each thread and CPU, which is more than `ulimit -Hn` allows");
    } else if (cause == ESRCH) {
        error_fill(error, EXIT_BAD_INPUT, 0, "the process has already ended");
        return START_FAILED;
    } else if (target->cgroup && (cause == EBADF || cause == ENOENT) && strcmp(name, "tracking") == 0) {
        error_fill(error, EXIT_BAD_INPUT, 0, "%s is not in the hierarchy of the perf_event controller", target->cgroup);
    } else if (access_is_unsupported(cause)) {
        error_fill(error, EXIT_BAD_INPUT, 0,
                   "this machine cannot take the event %s as asked: %s (`collect --list` shows what works)", name,
                   cause == ENOENT ? "it has no such counter" : strerror(cause));
    } else {
        error_fill(error, EXIT_BAD_INPUT, cause, "cannot open the event %s", name);
    }
    return START_REFUSED;
}

enum start_result access_refuse_kernel(const char *name, struct error *error)
{
    error_fill(error, EXIT_BAD_INPUT, 0,
               "the event %s happens in the kernel, which this user may not see (run as root, or `sudo sysctl "
               "kernel.perf_event_paranoid=1`)",
               name);
    return START_REFUSED;
}
