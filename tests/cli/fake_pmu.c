/* Preloaded into collect, this gives a machine hardware counters that it lacks. The kernel's CPU clock stands in for
 * each, so a cycle is a nanosecond. $FAKE_SYSFS takes the place of /sys/bus/event_source/devices, and $FAKE_PMU is:
 *
 *     hybrid   the PMU of type 4 is on the CPU $FAKE_CORE and that of type 10 on $FAKE_ATOM. As on Intel's, a generic
 *              event that names no PMU goes to the first, and opens on no other CPU
 *     shared   an event has its counter for half of the time
 *     dead     an event opens and runs, and counts nothing
 *     amd      a precise event is refused if it excludes guests
 *     intel    a precise event is refused unless it excludes guests */
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved
#define SYSFS "/sys/bus/event_source/devices"
#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

enum {
    CORE = 4,
    ATOM = 10,
    DESCRIPTORS = 4096
};

static bool is_counter[DESCRIPTORS];

__attribute__((constructor)) static void spare_the_program(void)
{
    unsetenv("LD_PRELOAD");
}

static bool is_kind(const char *kind)
{
    const char *chosen = getenv("FAKE_PMU");
    return chosen && strcmp(chosen, kind) == 0;
}

static const char *redirect(const char *path, char *room)
{
    if (strncmp(path, SYSFS, strlen(SYSFS)) != 0)
        return path;
    snprintf(room, PATH_MAX, "%s%s", getenv("FAKE_SYSFS"), path + strlen(SYSFS));
    return room;
}

int open(const char *path, int flags, ...)
{
    char room[PATH_MAX];
    va_list rest;
    va_start(rest, flags);
    mode_t mode = va_arg(rest, mode_t);
    va_end(rest);
    return REAL(open)(redirect(path, room), flags, mode);
}

int scandir(const char *path, struct dirent ***list, int (*keep)(const struct dirent *),
            int (*compare)(const struct dirent **, const struct dirent **))
{
    char room[PATH_MAX];
    return REAL(scandir)(redirect(path, room), list, keep, compare);
}

static long refuse(int cause)
{
    errno = cause;
    return -1;
}

static long open_counter(struct perf_event_attr attr, long pid, int cpu, long group, long flags)
{
    if (attr.precise_ip && (attr.exclude_guest ? is_kind("amd") : is_kind("intel")))
        return refuse(is_kind("amd") ? EINVAL : EOPNOTSUPP);
    if (is_kind("hybrid")) {
        uint64_t pmu = attr.type == PERF_TYPE_HARDWARE ? attr.config >> 32 : attr.type;
        const char *text = getenv(pmu == ATOM ? "FAKE_ATOM" : "FAKE_CORE");
        int own = text ? (int)strtol(text, NULL, 10) : 0;
        if (cpu >= 0 && cpu != own)
            return refuse(ENOENT);
        cpu = own;
    }
    attr.type = PERF_TYPE_SOFTWARE;
    attr.config = is_kind("dead") ? PERF_COUNT_SW_DUMMY : PERF_COUNT_SW_CPU_CLOCK;
    attr.precise_ip = 0;
    long fd = REAL(syscall)(SYS_perf_event_open, &attr, pid, cpu, group, flags);
    if (fd >= 0 && fd < DESCRIPTORS)
        is_counter[fd] = true;
    return fd;
}

long syscall(long number, ...)
{
    long words[6];
    va_list rest;
    va_start(rest, number);
    for (int i = 0; i < 6; i++)
        words[i] = va_arg(rest, long);
    va_end(rest);
    const struct perf_event_attr *attr = (const void *)words[0];
    if (number == SYS_perf_event_open && attr->type != PERF_TYPE_SOFTWARE)
        return open_counter(*attr, words[1], (int)words[2], words[3], words[4]);
    return REAL(syscall)(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

/* The clock sees all of the program's time, and says that there was as much again. */
ssize_t read(int fd, void *buffer, size_t size)
{
    ssize_t got = REAL(read)(fd, buffer, size);
    if (got >= 24 && fd < DESCRIPTORS && is_counter[fd] && is_kind("shared"))
        ((uint64_t *)buffer)[1] *= 2;
    return got;
}

int close(int fd)
{
    if (fd >= 0 && fd < DESCRIPTORS)
        is_counter[fd] = false;
    return REAL(close)(fd);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
