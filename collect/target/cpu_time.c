#include "collect/target/cpu_time.h"

#include "collect/system/clock.h"

bool cpu_time_of_process(const struct target *target, pid_t pid, uint64_t *ns)
{
    if (pid == target->child && target->child_ended) {
        *ns = target->child_own_ns;
        return true;
    }
    clockid_t clock;
    struct timespec time;
    if (pid <= 0 || clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &time) != 0)
        return false;
    *ns = (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
    return true;
}

uint64_t cpu_time_read_usage(const struct target *target, pid_t pid, uint64_t own_ns, struct cpu_usage *usage)
{
    if (pid == target->child && target->child_ended) {
        *usage = (struct cpu_usage){cpu_time_of_program(target), clock_of_timeval(target->child_usage.ru_stime)};
        return 0;
    }
    CLEANUP(buffer_deinit) struct buffer text = {0};
    struct procfs_stat stat;
    if (!procfs_read(&text, "/proc/%d/stat", pid) || !procfs_parse_stat(buffer_span(&text), &stat))
        return 0;
    const uint64_t *ticks = stat.fields;
    usage->all_ns = own_ns + procfs_ticks_to_ns(ticks[STAT_CHILDREN_USER_TICKS] + ticks[STAT_CHILDREN_KERNEL_TICKS]);
    usage->kernel_ns = procfs_ticks_to_ns(ticks[STAT_KERNEL_TICKS] + ticks[STAT_CHILDREN_KERNEL_TICKS]);
    return procfs_ticks_to_ns(ticks[STAT_START_TICKS]);
}

uint64_t cpu_time_of_program(const struct target *target)
{
    return clock_of_timeval(target->child_usage.ru_utime) + clock_of_timeval(target->child_usage.ru_stime);
}
