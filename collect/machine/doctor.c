#include "collect/machine/doctor.h"

#include <linux/capability.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collect/engines/perf/access.h"
#include "collect/engines/perf/ring.h"
#include "collect/engines/perf/ring_size.h"
#include "collect/engines/perf/scope.h"
#include "collect/engines/ptrace/registers.h"
#include "collect/engines/threads/permission.h"
#include "collect/events/tracefs.h"
#include "collect/system/procfs.h"
#include "collect/target/synthesize.h"

static void print_row(FILE *stream, const char *subject, bool works, const char *remedy)
{
    fprintf(stream, "%-4s %s%s%s\n", works ? "yes" : "no", subject, works ? "" : "\n       ", works ? "" : remedy);
}

static bool has_capability(unsigned capability)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {{0}};
    return syscall(SYS_capget, &header, sets) == 0 && (sets[capability / 32].effective >> capability % 32 & 1);
}

static void check_stack_copies(FILE *stream)
{
    CLEANUP(scope_deinit) struct scope scope = {0};
    CLEANUP(rings_deinit) struct rings rings = {0};
    struct target nothing = {0};
    struct error error;
    scope_init(&scope, &nothing, &error);
    size_t wanted = ring_size_for_rate(SAMPLING_DEFAULT_FREQUENCY, PERF_RECORD_MAX_SIZE, scope.cpus.count);
    bool mapped = rings_map(&rings, scope.cpus.items, scope.cpus.count, wanted);
    uint32_t bytes = mapped ? ring_size_stack_bytes(SAMPLING_DEFAULT_FREQUENCY, rings.size) : 0;
    char remedy[200];
    snprintf(remedy, sizeof remedy,
             "locked memory allows %u KiB, so deep stacks are cut: sudo sysctl kernel.perf_event_mlock_kb=4100",
             bytes >> 10);
    print_row(stream, "stack copies of the full 64 KiB", bytes == PERF_RECORD_MAX_SIZE, remedy);
}

static void check_hardware(FILE *stream)
{
    struct perf_event_attr attr = access_idle_attr();
    attr.type = PERF_TYPE_HARDWARE;
    attr.config = PERF_COUNT_HW_CPU_CYCLES;
    attr.sample_period = 1000000;
    print_row(stream, "hardware counters (cycles, cache-misses, ...)", access_try(&attr) == 0,
              "the processor shows none, as in most virtual machines (QEMU passes them on with -cpu host); "
              "the CPU clock is sampled instead");
    sampling_add_branch_stack(&attr);
    print_row(stream, "--call-graph lbr", access_try(&attr) == 0, "it takes the counters of an Intel processor");
}

static void check_perf(FILE *stream, const struct perf_access *access)
{
    bool is_privileged = access->sees_kernel && (has_capability(CAP_PERFMON) || has_capability(CAP_SYS_ADMIN));
    print_row(stream, "time in the kernel, context switches", access->sees_kernel,
              "sudo sysctl kernel.perf_event_paranoid=1");
    print_row(stream, "names of kernel functions", synthesize_kernel_text(&(const char *){NULL}) != 0,
              "sudo sysctl kernel.kptr_restrict=0 kernel.perf_event_paranoid=1");
    print_row(stream, "-a and --cgroup", is_privileged || procfs_number(PARANOID_PATH, 2) <= 0,
              "sudo sysctl kernel.perf_event_paranoid=0");
    check_stack_copies(stream);
    check_hardware(stream);

    CLEANUP(tracefs_deinit) struct tracefs tracefs = {0};
    CLEANUP(buffer_deinit) struct buffer names = {0};
    struct error error;
    print_row(stream, "tracepoints and call:FUNCTION", tracefs_list(&tracefs, &names, &error), error.message);
}

static bool can_trace_own_child(void)
{
    int ends[2];
    if (pipe(ends) != 0)
        return false;
    pid_t child = fork();
    if (child == 0) {
        char byte;
        close(ends[1]);
        _exit((int)read(ends[0], &byte, 1));
    }
    bool traced = child > 0 && ptrace(PTRACE_SEIZE, child, NULL, NULL) == 0;
    if (child > 0) {
        kill(child, SIGKILL);
        waitpid(child, NULL, 0);
    }
    close(ends[0]);
    close(ends[1]);
    return traced;
}

/* Returns whether a launched program can be traced. */
static bool check_ptrace(FILE *stream)
{
    long long yama = procfs_number(YAMA_PATH, 0);
    bool works = can_trace_own_child();
    const char *remedy = yama >= 3 ? "kernel.yama.ptrace_scope is 3, which only a reboot undoes"
                         : yama    ? "sudo sysctl kernel.yama.ptrace_scope=0"
                                   : "ptrace is refused; in Docker, add --cap-add SYS_PTRACE";
    struct error error;
    bool may_stop = registers_check_support(&error);
    if (!may_stop)
        print_row(stream, "--engine ptrace", false, error.message);
    print_row(stream,
              may_stop ? "--engine ptrace and --wall, on a program that collect starts"
                       : "--wall, with perf_event, on a program that collect starts",
              works, remedy);
    print_row(stream, "the same with -p", works && (yama == 0 || has_capability(CAP_SYS_PTRACE)), remedy);
    return works && may_stop;
}

void doctor_print(FILE *stream)
{
    struct perf_access access;
    struct error error;
    bool has_perf = access_probe(&access, &error);
    print_row(stream, "--engine perf, -e and --stat", has_perf, error.message);
    if (has_perf)
        check_perf(stream, &access);
    bool has_ptrace = check_ptrace(stream);
    fprintf(stream, "\n`collect PROGRAM` will use --engine %s.\n", has_perf ? "perf" : has_ptrace ? "ptrace" : "timer");
}
