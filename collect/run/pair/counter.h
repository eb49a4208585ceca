/* Counts one of perf's events over a whole program: its threads and children, from its exec on, in user mode. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

/* For a process that is held before exec. -1 where the machine has no such counter, or does not allow it. */
int counter_open(uint32_t type, uint64_t config, pid_t process);
/* Reads and closes it. 0 unless it counted all the time: an estimate would pass for an exact figure. */
uint64_t counter_finish(int counter);
