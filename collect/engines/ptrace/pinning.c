#include "collect/engines/ptrace/pinning.h"

bool pinning_set(struct pinning *pinning, int processor)
{
    pinning_clear(pinning);
    if (sched_getaffinity(0, sizeof pinning->allowed, &pinning->allowed) != 0 ||
        !CPU_ISSET(processor, &pinning->allowed))
        return false;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(processor, &one);
    pinning->is_pinned = sched_setaffinity(0, sizeof one, &one) == 0;
    return pinning->is_pinned;
}

void pinning_clear(struct pinning *pinning)
{
    if (pinning->is_pinned)
        sched_setaffinity(0, sizeof pinning->allowed, &pinning->allowed);
    pinning->is_pinned = false;
}
