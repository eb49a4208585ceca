#include "collect/perf/relay.h"

#include <sys/mman.h>

#include "collect/perf/sample.h"
#include "collect/stream/records.h"
#include "collect/synthesize.h"

void relay_deinit(struct relay *relay)
{
    map_deinit(&relay->known_processes);
    map_deinit(&relay->sources);
}

static void discover(struct relay *relay, uint32_t pid)
{
    if (!relay->discovers_processes || map_get(&relay->known_processes, pid))
        return;
    *map_slot(&relay->known_processes, pid) = 1;
    synthesize_process(relay->out, (pid_t)pid, 0);
}

/* Thread ids are reused, so each choice of an id is marked with how often its thread id had been given out. */
static bool is_double(struct relay *relay, const struct perf_sample_fields *sample, struct relay_source source)
{
    uint64_t thread = (uint64_t)sample->origin.tid << 32;
    uint64_t generation = map_get(&relay->sources, thread) << 32, mark = generation | (uint32_t)sample->id;
    uint64_t *first = map_slot(&relay->sources, thread | (source.ring + 1) << 16 | source.event);
    if (*first == 0 || *first >> 32 != generation >> 32)
        *first = mark;
    return *first != mark;
}

void relay_sample(struct relay *relay, const struct perf_event_header *record, struct relay_source source)
{
    struct perf_sample_fields sample;
    sample_parse(source.attr, record, &sample);
    if (relay->may_see_double && is_double(relay, &sample, source))
        return;
    discover(relay, sample.origin.pid);
    sample_drop_repeated_chain(source.attr, &sample);
    if (!relay->filter || relay->filter(relay->filter_context, record, &sample))
        sample_append_trimmed(relay->out, record, &sample);
}

static void relay_mapping(struct relay *relay, const struct mmap2_record *record)
{
    bool is_code = record->protection & PROT_EXEC;
    bool has_build_id = record->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID;
    bool is_file = has_build_id || record->inode;
    /* An allocator's mappings are many, and of no use in unwinding. */
    if (!is_code && !is_file)
        return;
    if (has_build_id || !is_code || !is_file) {
        buffer_append(relay->out, record, record->header.size);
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
        synthesize_mapping(relay->out, (struct perf_origin){record->pid, record->tid, time}, &mapping);
    }
}

static void note_fork(struct relay *relay, const struct task_record *task)
{
    relay->births++;
    discover(relay, task->parent_pid);
    if (relay->discovers_processes)
        *map_slot(&relay->known_processes, task->pid) = 1;
    uint64_t thread = (uint64_t)task->tid << 32;
    if (relay->may_see_double)
        ++*map_slot(&relay->sources, thread);
}

void relay_other(struct relay *relay, const struct perf_event_header *record)
{
    if (record->type == PERF_RECORD_LOST)
        relay->reported_lost += ((const struct lost_record *)record)->count;
    else if (record->type == PERF_RECORD_THROTTLE)
        relay->throttles++;
    else if (record->type == PERF_RECORD_EXIT)
        relay->exits++;
    else if (record->type == PERF_RECORD_FORK)
        note_fork(relay, (const void *)record);
    else if (record->type == PERF_RECORD_COMM || record->type == PERF_RECORD_MMAP2)
        discover(relay, records_trailer(record)->pid);

    if (relay->filter && !relay->filter(relay->filter_context, record, NULL))
        return;
    if (record->type == PERF_RECORD_MMAP2)
        relay_mapping(relay, (const void *)record);
    else
        buffer_append(relay->out, record, record->size);
}
