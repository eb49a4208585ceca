#include "collect/system/scheduling.h"

#include <linux/sched.h>
#include <stdint.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A thread that wakes takes the CPU from one with a longer slice. */
#define SHORTEST_SLICE_NS 100000

/* The first version of struct sched_attr, whose header clashes with libc's. */
struct scheduling {
    uint32_t size, policy;
    uint64_t flags;
    int32_t nice;
    uint32_t priority;
    uint64_t runtime, deadline, period;
};

void scheduling_ask_for_short_slices(void)
{
    struct scheduling attributes = {0};
    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0 || attributes.policy != SCHED_NORMAL)
        return;
    attributes.size = sizeof attributes;
    attributes.runtime = SHORTEST_SLICE_NS;
    syscall(SYS_sched_setattr, 0, &attributes, 0);
}

static int first_niceness;

__attribute__((constructor)) static void note_first_niceness(void)
{
    first_niceness = getpriority(PRIO_PROCESS, 0);
}

void scheduling_ask_for_niceness(int niceness)
{
    if (first_niceness == 0)
        setpriority(PRIO_PROCESS, 0, niceness);
}

void scheduling_follow_main_thread(void)
{
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, (id_t)getpid()));
}
