#include "formats/recording/decode.h"

#include <sys/mman.h>

#include "formats/core/cursor.h"
#include "formats/recording/description.h"

/* Newer than some systems' <linux/perf_event.h>. */
enum {
    BRANCH_HW_INDEX = 1 << 17,
    BRANCH_COUNTERS = 1 << 19,
    SAMPLE_WEIGHT_STRUCT = 1 << 24,
    MISC_FORK_EXEC = 1 << 13,
};

#define TRAILER_FROM_TIME                                                                                              \
    (PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

static size_t words(uint64_t present, uint64_t among)
{
    return 8 * (size_t)__builtin_popcountll(present & among);
}

static uint64_t word_at(struct span bytes, size_t offset)
{
    struct cursor cursor = cursor_over(span_after(bytes, offset));
    return cursor_u64(&cursor);
}

/* perf keeps the id in one place for all events of a recording, so the first event tells where. */
static const struct recorded_event *event_of(const struct recording *recording, struct span body, bool is_sample)
{
    if (recording->events.count <= 1)
        return description_event_of(recording, 0);
    const struct perf_event_attr *first = &recording->events.items[0]->attr;
    uint64_t type = first->sample_type;
    if (!(type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)) || (!is_sample && !first->sample_id_all))
        return description_event_of(recording, 0);
    bool fixed = type & PERF_SAMPLE_IDENTIFIER;
    size_t before = fixed ? 0 : words(type, PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR);
    size_t after = fixed ? 0 : words(type, PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU);
    const struct recorded_event *event =
        description_event_of(recording, word_at(body, is_sample ? before : body.size - after - 8));
    return event || is_sample ? event : description_event_of(recording, 0);
}

static uint64_t take_if(struct cursor *cursor, uint64_t present, uint64_t otherwise)
{
    return present ? cursor_u64(cursor) : otherwise;
}

static struct span take_counters(struct cursor *cursor, uint64_t format)
{
    size_t start = cursor->offset;
    uint64_t count = take_if(cursor, format & PERF_FORMAT_GROUP, 1);
    cursor_bytes(cursor, words(format, PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
    cursor_array(cursor, count, 8 + words(format, PERF_FORMAT_ID | FORMAT_LOST));
    return span_after(span_head(cursor->bytes, cursor->offset), start);
}

static struct span take_branches(struct cursor *cursor, uint64_t branch_type)
{
    uint64_t count = cursor_u64(cursor);
    take_if(cursor, branch_type & BRANCH_HW_INDEX, 0);
    struct span branches = cursor_array(cursor, count, 24);
    if (branch_type & BRANCH_COUNTERS)
        cursor_array(cursor, count, 8);
    return branches;
}

static void take_stack(struct cursor *cursor, struct sample_record *sample)
{
    struct span copy = cursor_bytes(cursor, cursor_u64(cursor));
    sample->stack = span_head(copy, take_if(cursor, copy.size, 0));
}

/* From perf 6.16, the sample of `perf record --off-cpu` is that of the BPF program. The wait is in its raw data. */
static void take_off_cpu(struct cursor *cursor, struct span raw, struct record *record)
{
    struct cursor wait = cursor_over(raw);
    record->pid = cursor_u32(&wait);
    record->tid = cursor_u32(&wait);
    record->sample.period = cursor_u64(&wait);
    record->sample.callchain = cursor_array(&wait, cursor_u64(&wait), 8);
    record->sample.ip = word_at(record->sample.callchain, 8);
    record->sample.in_kernel = false;
    cursor->failed |= wait.failed;
}

/* The fields after the weight say nothing about where the time went, and the record's size skips them. */
static void take_sample(struct cursor *cursor, const struct recorded_event *event, struct record *record)
{
    const struct perf_event_attr *attr = &event->attr;
    uint64_t type = attr->sample_type;
    struct sample_record *sample = &record->sample;
    sample->event = event;
    take_if(cursor, type & PERF_SAMPLE_IDENTIFIER, 0);
    sample->ip = take_if(cursor, type & PERF_SAMPLE_IP, 0);
    uint64_t thread = take_if(cursor, type & PERF_SAMPLE_TID, UINT64_MAX);
    record->pid = (uint32_t)thread;
    record->tid = (uint32_t)(thread >> 32);
    record->time = take_if(cursor, type & PERF_SAMPLE_TIME, 0);
    sample->address = take_if(cursor, type & PERF_SAMPLE_ADDR, 0);
    cursor_bytes(cursor, words(type, PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU));
    sample->period = take_if(cursor, type & PERF_SAMPLE_PERIOD, event->period ? event->period : 1);
    if (type & PERF_SAMPLE_READ)
        sample->counters = take_counters(cursor, attr->read_format);
    if (type & PERF_SAMPLE_CALLCHAIN)
        sample->callchain = cursor_array(cursor, cursor_u64(cursor), 8);
    struct span raw = type & PERF_SAMPLE_RAW ? cursor_bytes(cursor, cursor_u32(cursor)) : SPAN("");
    if (raw.size && recorded_event_is_off_cpu(event)) {
        take_off_cpu(cursor, raw, record);
        return;
    }
    sample->raw = raw;
    if (type & PERF_SAMPLE_BRANCH_STACK)
        sample->branches = take_branches(cursor, attr->branch_sample_type);
    sample->registers_abi = take_if(cursor, type & PERF_SAMPLE_REGS_USER, PERF_SAMPLE_REGS_ABI_NONE);
    if (sample->registers_abi != PERF_SAMPLE_REGS_ABI_NONE)
        sample->registers = cursor_bytes(cursor, words(attr->sample_regs_user, UINT64_MAX));
    if (type & PERF_SAMPLE_STACK_USER)
        take_stack(cursor, sample);
    sample->weight = take_if(cursor, type & (PERF_SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT), 0);
}

static void take_mapping(struct cursor *cursor, struct perf_event_header header, struct mapping_record *mapping)
{
    mapping->start = cursor_u64(cursor);
    mapping->size = cursor_u64(cursor);
    mapping->offset = cursor_u64(cursor);
    mapping->is_code = !(header.misc & PERF_RECORD_MISC_MMAP_DATA);
    if (header.type == PERF_RECORD_MMAP2) {
        if (header.misc & MISC_MMAP_BUILD_ID) {
            uint8_t size = (uint8_t)cursor_u32(cursor);
            mapping->build_id = span_head(cursor_bytes(cursor, PERF_BUILD_ID_MAX_SIZE), size);
        } else {
            mapping->major = cursor_u32(cursor);
            mapping->minor = cursor_u32(cursor);
            mapping->inode = cursor_u64(cursor);
            mapping->generation = cursor_u64(cursor);
        }
        uint32_t protection = cursor_u32(cursor);
        cursor_u32(cursor);
        /* Old perf left the protection 0 in the records that it made itself. */
        mapping->is_code &= protection == 0 || (protection & PROT_EXEC);
    }
    mapping->path = cursor_text(cursor, cursor_left(cursor));
}

static uint64_t trailer_time(const struct perf_event_attr *attr, struct span body)
{
    size_t from_end = words(attr->sample_type, TRAILER_FROM_TIME);
    return attr->sample_id_all && (attr->sample_type & PERF_SAMPLE_TIME) ? word_at(body, body.size - from_end) : 0;
}

static void take_side_band(struct cursor *cursor, struct perf_event_header header, struct record *record)
{
    record->pid = cursor_u32(cursor);
    if (header.type == PERF_RECORD_FORK || header.type == PERF_RECORD_EXIT) {
        record->kind = header.type == PERF_RECORD_FORK ? KIND_FORK : KIND_EXIT;
        record->parent.pid = cursor_u32(cursor);
        record->tid = cursor_u32(cursor);
        record->parent.tid = cursor_u32(cursor);
        record->parent.inherits_mappings = !(header.misc & MISC_FORK_EXEC);
        return;
    }
    record->tid = cursor_u32(cursor);
    if (header.type == PERF_RECORD_COMM) {
        record->kind = KIND_COMM;
        record->comm.name = cursor_text(cursor, cursor_left(cursor));
        record->comm.exec = header.misc & PERF_RECORD_MISC_COMM_EXEC;
    } else {
        record->kind = KIND_MAPPING;
        record->mapping.in_kernel = (header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
        take_mapping(cursor, header, &record->mapping);
    }
}

static void take_user_chain(struct cursor *cursor, const struct perf_event_attr *attr, struct record *record)
{
    record->kind = KIND_USER_CHAIN;
    record->user_chain.cookie = cursor_u64(cursor);
    record->user_chain.words = cursor_array(cursor, cursor_u64(cursor), 8);
    uint64_t thread = take_if(cursor, attr->sample_id_all && (attr->sample_type & PERF_SAMPLE_TID), UINT64_MAX);
    record->pid = (uint32_t)thread;
    record->tid = (uint32_t)(thread >> 32);
    record->time = trailer_time(attr, cursor->bytes);
}

/* The trailer says which thread, and when. */
static enum decode_result take_switch(const struct recorded_event *event, uint16_t misc, struct span body,
                                      struct record *record)
{
    if (!event || !event->attr.sample_id_all || !(event->attr.sample_type & PERF_SAMPLE_TID))
        return DECODE_OF_NO_USE;
    uint64_t thread = word_at(body, body.size - words(event->attr.sample_type, TRAILER_FROM_TIME | PERF_SAMPLE_TID));
    record->kind = KIND_SCHEDULE;
    record->pid = (uint32_t)thread;
    record->tid = (uint32_t)(thread >> 32);
    record->time = trailer_time(&event->attr, body);
    record->schedule.change = !(misc & PERF_RECORD_MISC_SWITCH_OUT)        ? SCHEDULE_IN
                              : misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? SCHEDULE_PREEMPTED
                                                                           : SCHEDULE_BLOCKED;
    return DECODE_DONE;
}

static enum decode_result take_schedule_fact(const struct fact *fact, enum schedule_change change,
                                             struct record *record)
{
    record->kind = KIND_SCHEDULE;
    record->pid = (uint32_t)fact_number(fact, "pid");
    record->tid = (uint32_t)fact_number(fact, "tid");
    record->schedule = (struct schedule_record){change, fact_number(fact, "run_ns"), fact_number(fact, "queued_ns"),
                                                fact_number(fact, "arrivals")};
    return DECODE_DONE;
}

static enum decode_result take_fact(const struct recording *recording, const struct fact *fact, struct record *record)
{
    record->time = fact->time;
    if (fact->kind == FACT_SNAPSHOT) {
        record->kind = KIND_SNAPSHOT;
        record->snapshot = fact_number(fact, "number");
        return DECODE_DONE;
    }
    if (fact->kind == FACT_PROCESS) {
        record->kind = KIND_PROCESS;
        record->pid = record->tid = (uint32_t)fact_number(fact, "pid");
        record->process.parent = (uint32_t)fact_number(fact, "parent");
        record->process.command = fact_text(fact, "command");
        record->process.ended = fact_text(fact, "ended");
        return DECODE_DONE;
    }
    if (fact_is_of_runtime(fact->kind)) {
        record->kind = KIND_RUNTIME_FACT;
        record->fact = *fact;
        return DECODE_DONE;
    }
    if (fact->kind == FACT_WAKING)
        return take_schedule_fact(fact, SCHEDULE_WOKEN, record);
    if (fact->kind == FACT_THREAD_CLOCKS)
        return take_schedule_fact(fact, SCHEDULE_CLOCKS, record);
    if (fact->kind == FACT_SCHEDULE_BREAK)
        return take_schedule_fact(fact, SCHEDULE_BREAK, record);
    if (fact->kind != FACT_GAP)
        return DECODE_OF_NO_USE;
    uint64_t kind = fact_number(fact, "kind");
    record->kind = KIND_GAP;
    record->pid = record->tid = (uint32_t)fact_number(fact, "pid");
    record->gap = (struct gap_record){description_event_of(recording, fact_number(fact, "id")),
                                      kind < GAP_KINDS ? (enum gap_kind)kind : GAP_UNSAMPLED,
                                      fact_text(fact, "command"), fact_number(fact, "ns")};
    return record->gap.event ? DECODE_DONE : DECODE_DAMAGED;
}

enum decode_result decode_record(const struct recording *recording, struct span bytes, struct record *record)
{
    struct perf_event_header header;
    memcpy(&header, bytes.data, sizeof header);
    memset(record, 0, sizeof *record);
    struct cursor cursor = cursor_over(span_after(bytes, sizeof header));
    const struct recorded_event *event;
    struct fact fact;
    switch (header.type) {
    case PERF_RECORD_SAMPLE:
        event = event_of(recording, cursor.bytes, true);
        if (!event)
            return DECODE_DAMAGED;
        record->sample.in_kernel = (header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
        take_sample(&cursor, event, record);
        break;
    case CALLCHAIN_DEFERRED:
        event = event_of(recording, cursor.bytes, false);
        if (!event)
            return DECODE_DAMAGED;
        take_user_chain(&cursor, &event->attr, record);
        break;
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
    case PERF_RECORD_COMM:
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        event = event_of(recording, cursor.bytes, false);
        take_side_band(&cursor, header, record);
        record->time = event ? trailer_time(&event->attr, cursor.bytes) : 0;
        break;
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE:
        return take_switch(event_of(recording, cursor.bytes, false), header.misc, cursor.bytes, record);
    case RECORD_FACT:
    case RECORD_HEADER_FEATURE:
        return fact_decode(bytes, &fact) ? take_fact(recording, &fact, record) : DECODE_OF_NO_USE;
    default:
        return DECODE_OF_NO_USE;
    }
    return cursor.failed ? DECODE_DAMAGED : DECODE_DONE;
}

bool decode_counters(struct recording *recording, const struct record *sample, const struct record_handler *handler,
                     struct error *error)
{
    const struct perf_event_attr *attr = &sample->sample.event->attr;
    uint64_t format = attr->read_format;
    if (!(format & PERF_FORMAT_ID))
        return handler->take(handler->context, sample, error);
    struct cursor cursor = cursor_over(sample->sample.counters);
    size_t times = words(format, PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING);
    bool grouped = format & PERF_FORMAT_GROUP;
    cursor_bytes(&cursor, grouped ? 8 + times : 0);
    while (cursor_left(&cursor)) {
        uint64_t value = cursor_u64(&cursor);
        cursor_bytes(&cursor, grouped ? 0 : times);
        uint64_t id = cursor_u64(&cursor);
        take_if(&cursor, format & FORMAT_LOST, 0);
        /* An inherited counter counts for each thread apart. */
        uint64_t *last = map_slot(&recording->counter_values, attr->inherit ? id ^ (uint64_t)sample->tid << 32 : id);
        struct record member = *sample;
        member.sample.event = description_event_of(recording, id);
        member.sample.period = value > *last ? value - *last : 0;
        *last = value;
        if (member.sample.event && member.sample.period && !handler->take(handler->context, &member, error))
            return false;
    }
    return true;
}
