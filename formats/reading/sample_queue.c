#include "formats/reading/sample_queue.h"

#include <stdlib.h>

struct queued_sample {
    struct sample sample;
    size_t order;
};

bool sample_queue_put(struct sample_queue *queue, struct sample sample)
{
    struct importer *importer = queue->importer;
    if (!sink_needs_times(importer->sink))
        return importer_put(importer, sample);
    struct profile *profile = importer->profile;
    sample.thread.name = profile_label(profile, profile_add_label(profile, sample.thread.name));
    sample.state = profile_label(profile, profile_add_label(profile, sample.state));
    ARRAY_PUSH(&queue->held, (struct queued_sample){sample, queue->held.count});
    return importer_may_hold(importer, queue->held.count, "samples to sort by time");
}

static int compare_times(const void *a, const void *b)
{
    const struct queued_sample *left = a, *right = b;
    return left->sample.time != right->sample.time ? COMPARE(left->sample.time, right->sample.time)
                                                   : COMPARE(left->order, right->order);
}

bool sample_queue_flush(struct sample_queue *queue)
{
    memory_sort(queue->held.items, queue->held.count, sizeof *queue->held.items, compare_times);
    for (size_t i = 0; i < queue->held.count; i++)
        sink_put(queue->importer->sink, queue->held.items[i].sample);
    queue->held.count = 0;
    return profile_check(queue->importer->profile, queue->importer->error);
}

void sample_queue_deinit(struct sample_queue *queue)
{
    free(queue->held.items);
}
