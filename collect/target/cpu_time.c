#include "collect/target/cpu_time.h"

#include <unistd.h>

#include "collect/system/clock.h"

/* Of the fields of /proc/PID/stat, counted from the one after the name. */
#define STAT_STIME 12
#define STAT_CHILDREN_UTIME 13
#define STAT_CHILDREN_STIME 14
#define STAT_START_TIME 19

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
    const char *name_end = procfs_read(&text, "/proc/%d/stat", pid) ? strrchr(buffer_text(&text), ')') : NULL;
    if (!name_end)
        return 0;
    struct span rest = span_after(span_of(name_end), 2), field;
    uint64_t ticks[STAT_START_TIME + 1] = {0}, tick_ns = NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK);
    for (size_t i = 0; i < COUNT_OF(ticks) && span_take_field(&rest, ' ', &field); i++)
        span_take_decimal(&field, &ticks[i]);
    usage->all_ns = own_ns + (ticks[STAT_CHILDREN_UTIME] + ticks[STAT_CHILDREN_STIME]) * tick_ns;
    usage->kernel_ns = (ticks[STAT_STIME] + ticks[STAT_CHILDREN_STIME]) * tick_ns;
    return ticks[STAT_START_TIME] * tick_ns;
}

uint64_t cpu_time_of_program(const struct target *target)
{
    return clock_of_timeval(target->child_usage.ru_utime) + clock_of_timeval(target->child_usage.ru_stime);
}
