#include "collect/engines/perf/pacer.h"

#include "collect/system/clock.h"

#define SAMPLES_PER_TASK 16
/* What happened this much CPU time ago counts about a third. */
#define MEMORY_NS (100.0 * NS_PER_MS)
/* Fewer are no pattern. */
#define FEWEST_EXITS 8
/* A period at which more is lost is not tried again. */
#define BEARABLE_LOSS 0.25

void pacer_init(struct pacer *pacer, uint64_t usual_period, uint64_t shortest_period)
{
    *pacer = (struct pacer){.period = usual_period, .usual = usual_period, .shortest = shortest_period};
}

void pacer_deinit(struct pacer *pacer)
{
    map_deinit(&pacer->fast_ns);
}

uint64_t pacer_weigh(struct pacer *pacer, uint32_t tid, uint64_t period)
{
    pacer->round_ns += period;
    if (period >= pacer->usual)
        return period;
    uint64_t *sampled = map_slot(&pacer->fast_ns, tid), before = *sampled;
    *sampled += period;
    if (before < SAMPLES_PER_TASK * pacer->usual)
        return period;
    return (*sampled / pacer->usual - before / pacer->usual) * pacer->usual;
}

void pacer_note_exit(struct pacer *pacer, uint32_t tid)
{
    map_remove(&pacer->fast_ns, tid);
    pacer->recent_exits++;
}

bool pacer_end_round(struct pacer *pacer, uint64_t lost_samples)
{
    double kept = MEMORY_NS / (MEMORY_NS + (double)pacer->round_ns);
    pacer->recent_exits *= kept;
    pacer->recent_ns = (pacer->recent_ns + (double)pacer->round_ns) * kept;
    pacer->round_ns = 0;
    uint64_t before = pacer->period;
    pacer->recent_lost_ns = (pacer->recent_lost_ns + (double)(lost_samples * before)) * kept;
    if (before < pacer->usual && pacer->recent_lost_ns > BEARABLE_LOSS * pacer->recent_ns) {
        pacer->shortest = 2 * before;
        pacer->recent_lost_ns = 0;
    }
    pacer->period = pacer->usual;
    while (pacer->recent_exits >= FEWEST_EXITS && pacer->period / 2 >= pacer->shortest &&
           (double)(pacer->period * SAMPLES_PER_TASK) * pacer->recent_exits > pacer->recent_ns)
        pacer->period /= 2;
    return pacer->period != before;
}
