/* Keeps collect's main thread on one processor for a while.
 *
 * A request to stop takes microseconds to reach another processor, but a thread that leaves a system call meanwhile
 * sees it at once. So calls attract stops: those of a thread that makes one every 3 microseconds get four times their
 * share. If collect sleeps on the thread's own processor, its timer preempts the thread at an instant that is truly
 * random, and the thread stops there. Starts zeroed. */
#pragma once

#include <sched.h>
#include <stdbool.h>

struct pinning {
    cpu_set_t allowed;
    bool is_pinned;
};

/* False where collect may not run there. */
bool pinning_set(struct pinning *pinning, int processor);
void pinning_clear(struct pinning *pinning);
