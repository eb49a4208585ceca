/* The CPU time that the kernel has charged to processes, in nanoseconds. The launched program's can still be had after
 * it has been reaped. */
#pragma once

#include "collect/target/target.h"

/* Of a process and the children that it has waited for. */
struct cpu_usage {
    uint64_t all_ns, kernel_ns;
};

/* Of all its threads, ended ones too, and without its children. False once it has gone. */
bool cpu_time_of_process(const struct target *target, pid_t pid, uint64_t *ns);
/* Fills `usage` for a process whose own time is `own_ns`, and returns the time of its birth on CLOCK_BOOTTIME, which is
 * rounded down to a tick. If it has gone, leaves `usage` alone and returns 0. */
uint64_t cpu_time_read_usage(const struct target *target, pid_t pid, uint64_t own_ns, struct cpu_usage *usage);
/* Of the launched program, once it has ended, with the children that it has waited for. */
uint64_t cpu_time_of_program(const struct target *target);
