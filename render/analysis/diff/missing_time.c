#include "render/analysis/diff/missing_time.h"

#include <math.h>
#include <stdlib.h>

double missing_time_lost_share(const struct profile *run)
{
    double lost = (double)run->facts.counts[COUNT_LOST], samples = (double)run->facts.counts[COUNT_SAMPLES];
    return samples > 0 ? lost / (samples + lost) : 0;
}

static bool is_named(const struct profile *run, stack_id id, struct span name)
{
    return span_equal(profile_string(run, profile_stack_name(run, id)), name);
}

void missing_time_spread_lost(struct profile *run)
{
    double share = missing_time_lost_share(run);
    if (share == 0)
        return;
    size_t count = profile_stack_count(run);
    uint64_t *weights = memory_alloc(count, sizeof *weights), kept = 0, all = profile_total_weight(run);
    for (stack_id id = 0; id < count; id++)
        kept += weights[id] = is_named(run, id, SPAN(LOST_NAME)) ? 0 : profile_weight(run, id);
    if (kept) {
        long double factor = kept < all ? (long double)all / kept : 1 / (1 - share);
        profile_clear_weights(run);
        for (stack_id id = 0; id < count; id++)
            if (weights[id])
                profile_add_weight(run, id, (uint64_t)fminl(roundl(weights[id] * factor), (long double)UINT64_MAX), 0);
    }
    free(weights);
}

bool missing_time_is_cpu(const struct profile_facts *facts)
{
    struct span event = span_of(facts->event);
    return strcmp(facts->unit, UNIT_NANOSECONDS) == 0 &&
           (span_starts_with(event, SPAN("cpu-clock")) || span_starts_with(event, SPAN("task-clock")));
}

void missing_time_add_kernel(struct profile *run)
{
    uint64_t *unseen = &run->facts.counts[COUNT_UNSEEN_KERNEL];
    if (!*unseen || !missing_time_is_cpu(&run->facts) || interner_find(&run->strings, SPAN(KERNEL_NAME)))
        return;
    uint64_t *totals = profile_sum_subtrees(run);
    stack_id command = ROOT_STACK;
    for (stack_id id = 1; id < profile_stack_count(run) && run->facts.root >= ROOT_COMM; id++)
        if (profile_stack(run, id).parent == ROOT_STACK && (!command || totals[id] > totals[command]))
            command = id;
    free(totals);
    profile_add_fraction(run, profile_add_stack(run, command, profile_add_named(run, SPAN(KERNEL_NAME), FRAME_NATIVE)),
                         *unseen, 0, 0);
    *unseen = 0;
}
