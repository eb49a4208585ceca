/* Why records need ordering. The kernel keeps a ring of records for each processor, and the recorder copies out one
 * ring after another. A pass over all rings is a round, and ends with a FINISHED_ROUND record. So a sample can arrive
 * before the mapping that it needs, if the two happened on different processors. Here the numbers are times:
 *
 *               round 1     round 2     round 3
 *     CPU 0     1 2         4 7         9
 *     CPU 1     3 5         6 8         10
 *
 * 4 came a round after 5, because it was written to CPU 0's ring just after that ring had been read. It cannot come two
 * rounds late: by the time of round 2, all that happened before the end of round 1 is in the rings.
 *
 * So when a round ends, every record up to the latest time of the round before has arrived. Those are sorted and
 * delivered (after round 2, 1 to 5), and the rest wait. The queue holds about two rounds, whatever the recording's
 * size. A record without a time describes the recording itself, and is delivered at once. */
#include "formats/recording/order.h"

#include <stdlib.h>

/* For input without rounds: past this, the older half is let go. */
#define MAX_WAITING_BYTES ((size_t)192 << 20)

void record_queue_deinit(struct record_queue *queue)
{
    for (size_t i = 0; i < queue->waiting.count; i++)
        free(queue->waiting.items[i].record);
    free(queue->waiting.items);
}

/* Has no default, so that the compiler asks about each new kind. */
static size_t list_spans(struct record *record, struct span **spans)
{
    size_t count = 0;
    switch (record->kind) {
    case KIND_SAMPLE:
        spans[count++] = &record->sample.callchain;
        spans[count++] = &record->sample.branches;
        spans[count++] = &record->sample.registers;
        spans[count++] = &record->sample.stack;
        spans[count++] = &record->sample.counters;
        spans[count++] = &record->sample.raw;
        break;
    case KIND_MAPPING:
        spans[count++] = &record->mapping.path;
        spans[count++] = &record->mapping.build_id;
        break;
    case KIND_COMM:
        spans[count++] = &record->comm.name;
        break;
    case KIND_GAP:
        spans[count++] = &record->gap.command;
        break;
    case KIND_PROCESS:
        spans[count++] = &record->process.command;
        spans[count++] = &record->process.ended;
        break;
    case KIND_RUNTIME_FACT:
        spans[count++] = &record->fact.payload;
        break;
    case KIND_USER_CHAIN:
        spans[count++] = &record->user_chain.words;
        break;
    case KIND_FORK:
    case KIND_EXIT:
    case KIND_SNAPSHOT:
    case KIND_SCHEDULE:
        break;
    }
    return count;
}

static struct queued_record hold(struct record record, bool lasting)
{
    struct span *spans[6];
    size_t count = lasting ? 0 : list_spans(&record, spans), size = sizeof record;
    for (size_t i = 0; i < count; i++)
        size += spans[i]->size;
    struct record *held = memory_resize(NULL, 1, size);
    char *next = (char *)(held + 1);
    for (size_t i = 0; i < count; i++) {
        if (spans[i]->size)
            memcpy(next, spans[i]->data, spans[i]->size);
        spans[i]->data = next;
        next += spans[i]->size;
    }
    *held = record;
    return (struct queued_record){.time = record.time, .record = held, .size = size};
}

struct record *record_copy(const struct record *record)
{
    return hold(*record, false).record;
}

static int compare_queued(const void *left, const void *right)
{
    const struct queued_record *a = left, *b = right;
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->sequence, b->sequence);
}

/* Delivers the records up to `until`, but at most `most` of them. */
static bool release(struct record_queue *queue, uint64_t until, size_t most, struct error *error)
{
    struct queued_record *items = queue->waiting.items;
    memory_sort(items, queue->waiting.count, sizeof *items, compare_queued);
    size_t done = 0;
    bool going = true;
    for (; going && done < most && items[done].time <= until; done++) {
        going = queue->deliver(queue->context, items[done].record, error);
        queue->bytes -= items[done].size;
        free(items[done].record);
    }
    queue->waiting.count -= done;
    if (done)
        memmove(items, items + done, queue->waiting.count * sizeof *items);
    return going;
}

bool record_queue_add(struct record_queue *queue, const struct record *record, bool lasting, struct error *error)
{
    if (record->time == 0 || record->time == UINT64_MAX)
        return queue->deliver(queue->context, record, error);
    struct queued_record queued = hold(*record, lasting);
    queued.sequence = queue->sequence++;
    ARRAY_PUSH(&queue->waiting, queued);
    queue->bytes += queued.size;
    if (record->time > queue->latest)
        queue->latest = record->time;
    return queue->bytes < MAX_WAITING_BYTES || release(queue, UINT64_MAX, queue->waiting.count / 2, error);
}

bool record_queue_end_round(struct record_queue *queue, struct error *error)
{
    uint64_t until = queue->latest_before_round;
    queue->latest_before_round = queue->latest;
    return release(queue, until, queue->waiting.count, error);
}

bool record_queue_drain(struct record_queue *queue, struct error *error)
{
    return release(queue, UINT64_MAX, queue->waiting.count, error);
}
