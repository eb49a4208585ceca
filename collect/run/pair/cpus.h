/* The CPUs that a pair shares. Two programs meet the same machine only if they take turns on the same CPUs, so they get
 * as few as they can keep busy: one for a program of one thread, and more for one whose threads or children run side by
 * side. */
#pragma once

#include <sched.h>
#include <stdint.h>

/* How many threads of a program wanted a CPU, over the looks at which any did. Unlike CPU time over elapsed time, that
 * does not fall when the machine is busy. Starts zeroed. */
struct cpu_demand {
    uint64_t threads, looks;
};

/* Looks once at a process and its descendants. */
void cpu_demand_look(struct cpu_demand *demand, pid_t process);
/* At least 1, and at most as many as this process may use. */
unsigned cpu_demand_count(const struct cpu_demand *demand);

/* `count` of the CPUs that this process may use. They start at the one that it runs on, which the scheduler has just
 * found free, so that several comparisons on one machine spread out. */
void cpus_choose(unsigned count, cpu_set_t *chosen);
