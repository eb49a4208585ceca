#include "collect/engines/perf/forwarder.h"

#include <sys/mman.h>

#include "collect/engines/perf/sample.h"
#include "collect/stream/records.h"
#include "collect/target/synthesize.h"

void forwarder_deinit(struct forwarder *forwarder)
{
    map_deinit(&forwarder->known_processes);
    map_deinit(&forwarder->sources);
    stack_pages_deinit(&forwarder->stack_pages);
}

static void discover(struct forwarder *forwarder, uint32_t pid)
{
    if (!forwarder->discovers_processes || map_get(&forwarder->known_processes, pid))
        return;
    *map_slot(&forwarder->known_processes, pid) = 1;
    synthesize_process(forwarder->out, (pid_t)pid, 0);
}

/* Thread ids are reused, so each choice of an id is marked with how often its thread id had been given out. */
static bool is_double(struct forwarder *forwarder, const struct perf_sample_fields *sample,
                      struct forwarder_source source)
{
    uint64_t thread = (uint64_t)sample->origin.tid << 32;
    uint64_t generation = map_get(&forwarder->sources, thread) << 32, mark = generation | (uint32_t)sample->id;
    uint64_t *first = map_slot(&forwarder->sources, thread | (source.ring + 1) << 16 | source.event);
    if (*first == 0 || *first >> 32 != generation >> 32)
        *first = mark;
    return *first != mark;
}

static uint64_t weigh(const struct perf_sample_fields *sample, struct forwarder_source source)
{
    uint32_t tid = sample->origin.tid;
    if (source.pacer)
        return pacer_weigh(source.pacer, tid, tid == source.owner ? source.pacer->period : sample->period);
    return source.scale > 0 ? (uint64_t)((double)sample->period * source.scale) : sample->period;
}

void forwarder_take_sample(struct forwarder *forwarder, const struct perf_event_header *record,
                           struct forwarder_source source)
{
    struct perf_sample_fields sample;
    sample_parse(source.attr, record, &sample);
    sample.capture = source.capture;
    if (forwarder->may_see_double && is_double(forwarder, &sample, source))
        return;
    uint64_t weight = weigh(&sample, source);
    if (weight == 0 && source.pacer)
        return;
    discover(forwarder, sample.origin.pid);
    uint64_t early_end = sample_early_end(source.attr, &sample);
    if (early_end)
        stack_pages_fill(&forwarder->stack_pages, sample.origin.pid, sample.origin.tid, early_end);
    sample_drop_repeated_chain(source.attr, &sample);
    if (forwarder->filter && !forwarder->filter(forwarder->filter_context, record, &sample))
        return;
    runtimes_write_capture(forwarder->out, sample.capture, sample.origin.time);
    size_t start = forwarder->out->size;
    sample_append_trimmed(forwarder->out, record, &sample);
    if (weight != sample.period)
        memcpy(forwarder->out->data + start + records_period_offset(source.attr), &weight, sizeof weight);
}

static void forward_mapping(struct forwarder *forwarder, const struct mmap2_record *record)
{
    bool is_code = record->protection & PROT_EXEC;
    bool has_build_id = record->header.misc & MISC_MMAP_BUILD_ID;
    bool is_file = has_build_id || record->inode;
    /* An allocator's mappings are many, and of no use in unwinding. */
    if (!is_code && !is_file)
        return;
    if (has_build_id || !is_code || !is_file) {
        buffer_append(forwarder->out, record, record->header.size);
    } else {
        /* The kernel is too old to give a build-id, or did not have that page of the file in memory. */
        struct perf_mapping mapping = {.start = record->start,
                                       .size = record->size,
                                       .offset = record->offset,
                                       .protection = record->protection,
                                       .flags = record->flags,
                                       .major = record->major,
                                       .minor = record->minor,
                                       .inode = record->inode,
                                       .path = span_of(record->path)};
        uint64_t time = records_trailer(&record->header)->time;
        synthesize_mapping(forwarder->out, (struct perf_origin){record->pid, record->tid, time}, &mapping);
    }
}

static void note_fork(struct forwarder *forwarder, const struct task_record *task)
{
    forwarder->births++;
    discover(forwarder, task->parent_pid);
    if (forwarder->discovers_processes)
        *map_slot(&forwarder->known_processes, task->pid) = 1;
    uint64_t thread = (uint64_t)task->tid << 32;
    if (forwarder->may_see_double)
        ++*map_slot(&forwarder->sources, thread);
}

void forwarder_take_other(struct forwarder *forwarder, const struct perf_event_header *record)
{
    if (record->type == PERF_RECORD_LOST)
        forwarder->reported_lost += ((const struct lost_record *)record)->count;
    else if (record->type == PERF_RECORD_THROTTLE)
        forwarder->throttles++;
    else if (record->type == PERF_RECORD_EXIT)
        forwarder->exits++;
    else if (record->type == PERF_RECORD_FORK)
        note_fork(forwarder, (const void *)record);
    else if (record->type == PERF_RECORD_COMM || record->type == PERF_RECORD_MMAP2)
        discover(forwarder, records_trailer(record)->pid);

    if (forwarder->filter && !forwarder->filter(forwarder->filter_context, record, NULL))
        return;
    if (record->type == PERF_RECORD_MMAP2)
        forward_mapping(forwarder, (const void *)record);
    else
        buffer_append(forwarder->out, record, record->size);
}
