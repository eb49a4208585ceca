#include "collect/engines/perf/urgency.h"

#include "collect/system/loop.h"
#include "collect/system/scheduling.h"

/* Each step takes a fifth off the weight, so a ring starts to fill again well before it runs over. */
#define STEP_NS (250 * NS_PER_MS)
/* So many new threads in one round may keep us from the next until a ring has run over. */
#define CROWD 50

bool urgency_raise(struct urgency *urgency, uint64_t now)
{
    bool changes = urgency->niceness != SCHEDULING_MOST_URGENT;
    urgency->niceness = SCHEDULING_MOST_URGENT;
    urgency->since = now;
    return changes;
}

bool urgency_end_round(struct urgency *urgency, int64_t threads, uint64_t now)
{
    bool has_new_crowd = threads - urgency->threads >= CROWD;
    urgency->threads = threads;
    if (has_new_crowd)
        return urgency_raise(urgency, now);
    if (urgency->niceness == 0 || now - urgency->since < STEP_NS)
        return false;
    urgency->niceness++;
    urgency->since = now;
    return true;
}
