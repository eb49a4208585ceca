#include "formats/recording/writer.h"

#include <stdio.h>
#include <sys/mman.h>
#include <time.h>

#define FACT_MAX_VALUE_SIZE 4096
#define VDSO_PIECE_SIZE 32768
#define PATH_MAX_SIZE 8192
/* Room for every field of a sample but its callchain and stack. */
#define SAMPLE_FIXED_SIZE 1024

static void add_word(struct buffer *out, uint64_t word)
{
    buffer_append(out, &word, sizeof word);
}

static void add_pair(struct buffer *out, uint32_t first, uint32_t second)
{
    uint32_t pair[] = {first, second};
    buffer_append(out, pair, sizeof pair);
}

static void add_zeros(struct buffer *out, size_t count)
{
    memset(buffer_reserve(out, count), 0, count);
    out->size += count;
}

/* With a NUL, and padded to whole words. */
static void add_text(struct buffer *out, struct span text)
{
    text = span_head(text, PATH_MAX_SIZE);
    buffer_add(out, text);
    add_zeros(out, 8 - text.size % 8);
}

static size_t begin_record(struct buffer *out, uint32_t type, uint16_t misc)
{
    struct perf_event_header header = {.type = type, .misc = misc};
    buffer_append(out, &header, sizeof header);
    return out->size - sizeof header;
}

static void end_record(struct buffer *out, size_t start)
{
    add_zeros(out, (start - out->size) % 8);
    uint16_t size = (uint16_t)(out->size - start);
    memcpy(out->data + start + offsetof(struct perf_event_header, size), &size, sizeof size);
}

static void end_with_trailer(struct buffer *out, size_t start, struct perf_origin origin)
{
    struct perf_trailer trailer = {.pid = origin.pid, .tid = origin.tid, .time = origin.time};
    buffer_append(out, &trailer, sizeof trailer);
    end_record(out, start);
}

void perf_attr_init(struct perf_event_attr *attr, uint32_t type, uint64_t config)
{
    memset(attr, 0, sizeof *attr);
    /* The oldest size with all that we use, so that an older perf reads a stream built with newer headers. */
    attr->size = PERF_ATTR_SIZE_VER5;
    attr->type = type;
    attr->config = config;
    attr->sample_type = PERF_COMMON_SAMPLE_TYPE;
    attr->sample_id_all = 1;
    attr->use_clockid = 1;
    attr->clockid = CLOCK_MONOTONIC;
}

void perf_write_header(struct buffer *out)
{
    buffer_add(out, SPAN(PERF_MAGIC));
    add_word(out, PERF_PIPE_HEADER_SIZE);
}

void perf_write_attr(struct buffer *out, const struct perf_event_attr *attr, const uint64_t *ids, size_t id_count)
{
    size_t start = begin_record(out, RECORD_HEADER_ATTR, 0);
    buffer_append(out, attr, attr->size);
    buffer_append(out, ids, id_count * sizeof *ids);
    end_record(out, start);
}

void perf_write_event_name(struct buffer *out, uint64_t id, const char *name)
{
    size_t start = begin_record(out, RECORD_EVENT_UPDATE, 0);
    add_word(out, EVENT_UPDATE_NAME);
    add_word(out, id);
    add_text(out, span_of(name));
    end_record(out, start);
}

void perf_write_comm(struct buffer *out, struct perf_origin origin, struct span name, bool exec)
{
    size_t start = begin_record(out, PERF_RECORD_COMM, exec ? PERF_RECORD_MISC_COMM_EXEC : 0);
    add_pair(out, origin.pid, origin.tid);
    add_text(out, name);
    end_with_trailer(out, start, origin);
}

static void write_task(struct buffer *out, uint32_t type, struct perf_origin task, uint32_t ppid, uint32_t ptid)
{
    size_t start = begin_record(out, type, 0);
    add_pair(out, task.pid, ppid);
    add_pair(out, task.tid, ptid);
    add_word(out, task.time);
    end_with_trailer(out, start, task);
}

void perf_write_fork(struct buffer *out, struct perf_origin child, uint32_t parent_pid, uint32_t parent_tid)
{
    write_task(out, PERF_RECORD_FORK, child, parent_pid, parent_tid);
}

void perf_write_exit(struct buffer *out, struct perf_origin origin)
{
    write_task(out, PERF_RECORD_EXIT, origin, origin.pid, origin.tid);
}

void perf_write_mapping(struct buffer *out, struct perf_origin origin, const struct perf_mapping *mapping)
{
    struct span build_id = span_head(mapping->build_id, PERF_BUILD_ID_MAX_SIZE);
    uint16_t misc = PERF_RECORD_MISC_USER | (build_id.size ? MISC_MMAP_BUILD_ID : 0) |
                    (mapping->protection & PROT_EXEC ? 0 : PERF_RECORD_MISC_MMAP_DATA);
    size_t start = begin_record(out, PERF_RECORD_MMAP2, misc);
    add_pair(out, origin.pid, origin.tid);
    add_word(out, mapping->start);
    add_word(out, mapping->size);
    add_word(out, mapping->offset);
    if (build_id.size) {
        buffer_add_byte(out, (char)build_id.size);
        add_zeros(out, 3);
        buffer_add(out, build_id);
        add_zeros(out, PERF_BUILD_ID_MAX_SIZE - build_id.size);
    } else {
        add_pair(out, mapping->major, mapping->minor);
        add_word(out, mapping->inode);
        add_word(out, 0);
    }
    add_pair(out, mapping->protection, mapping->flags);
    add_text(out, mapping->path);
    end_with_trailer(out, start, origin);
}

void perf_write_kernel_mapping(struct buffer *out, uint64_t text, const char *symbol)
{
    struct perf_origin kernel = {.pid = UINT32_MAX};
    size_t start = begin_record(out, PERF_RECORD_MMAP, PERF_RECORD_MISC_KERNEL);
    add_pair(out, kernel.pid, kernel.tid);
    add_word(out, text);
    add_word(out, UINT64_MAX - text);
    add_word(out, text);
    char name[64];
    snprintf(name, sizeof name, "%s%s", PERF_KERNEL_NAME, symbol);
    add_text(out, span_of(name));
    end_with_trailer(out, start, kernel);
}

static void add_callchain(struct buffer *out, const struct perf_sample_fields *sample)
{
    size_t room = (PERF_RECORD_MAX_SIZE - SAMPLE_FIXED_SIZE) / sizeof(uint64_t);
    size_t count = sample->callchain_count < room ? sample->callchain_count : room;
    add_word(out, count);
    buffer_append(out, sample->callchain, count * sizeof(uint64_t));
}

static void add_registers(struct buffer *out, uint64_t mask, const uint64_t *registers)
{
    add_word(out, registers ? PERF_SAMPLE_REGS_ABI_64 : PERF_SAMPLE_REGS_ABI_NONE);
    if (registers)
        buffer_append(out, registers, (size_t)__builtin_popcountll(mask) * sizeof *registers);
}

static void add_stack(struct buffer *out, size_t start, struct span stack)
{
    /* Its two sizes and a weight must fit too. */
    stack = span_head(stack, PERF_RECORD_MAX_SIZE - (out->size - start) - 3 * sizeof(uint64_t));
    stack.size -= stack.size % 8;
    add_word(out, stack.size);
    if (stack.size) {
        buffer_add(out, stack);
        add_word(out, stack.size);
    }
}

void perf_write_sample(struct buffer *out, const struct perf_event_attr *attr, const struct perf_sample_fields *sample)
{
    uint64_t type = attr->sample_type;
    size_t start =
        begin_record(out, PERF_RECORD_SAMPLE, sample->in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER);
    if (type & PERF_SAMPLE_IDENTIFIER)
        add_word(out, sample->id);
    if (type & PERF_SAMPLE_IP)
        add_word(out, sample->ip);
    if (type & PERF_SAMPLE_TID)
        add_pair(out, sample->origin.pid, sample->origin.tid);
    if (type & PERF_SAMPLE_TIME)
        add_word(out, sample->origin.time);
    if (type & PERF_SAMPLE_ADDR)
        add_word(out, sample->address);
    if (type & PERF_SAMPLE_PERIOD)
        add_word(out, sample->period);
    if (type & PERF_SAMPLE_CALLCHAIN)
        add_callchain(out, sample);
    if (type & PERF_SAMPLE_REGS_USER)
        add_registers(out, attr->sample_regs_user, sample->registers);
    if (type & PERF_SAMPLE_STACK_USER)
        add_stack(out, start, sample->stack);
    if (type & PERF_SAMPLE_WEIGHT)
        add_word(out, sample->weight);
    end_record(out, start);
}

void perf_write_lost(struct buffer *out, uint64_t time, uint64_t id, uint64_t count)
{
    size_t start = begin_record(out, PERF_RECORD_LOST, 0);
    add_word(out, id);
    add_word(out, count);
    end_with_trailer(out, start, (struct perf_origin){.time = time});
}

void perf_write_finished_round(struct buffer *out)
{
    end_record(out, begin_record(out, RECORD_FINISHED_ROUND, 0));
}

size_t perf_fact_begin(struct buffer *out, enum fact_kind kind, uint64_t time)
{
    struct fact_header fact = {.header.type = RECORD_FACT,
                               .feature_id = FACT_FEATURE_ID,
                               .version = FACT_VERSION,
                               .kind = (uint16_t)kind,
                               .time = time};
    buffer_append(out, &fact, sizeof fact);
    return out->size - sizeof fact;
}

void perf_fact_text(struct buffer *out, const char *key, struct span value)
{
    buffer_format(out, "%s=", key);
    buffer_add(out, span_head(value, FACT_MAX_VALUE_SIZE));
    buffer_add_byte(out, '\0');
}

void perf_fact_number(struct buffer *out, const char *key, uint64_t value)
{
    buffer_format(out, "%s=", key);
    buffer_add_decimal(out, value);
    buffer_add_byte(out, '\0');
}

void perf_fact_end(struct buffer *out, size_t start)
{
    uint32_t size = (uint32_t)(out->size - start - sizeof(struct fact_header));
    memcpy(out->data + start + offsetof(struct fact_header, size), &size, sizeof size);
    end_record(out, start);
}

void perf_attr_set_flag(struct perf_event_attr *attr, unsigned place, bool value)
{
    uint8_t *byte =
        (uint8_t *)attr + offsetof(struct perf_event_attr, read_format) + sizeof attr->read_format + place / 8;
    *byte = (uint8_t)((*byte & ~(1U << place % 8)) | (unsigned)value << place % 8);
}

void perf_write_label(struct buffer *out, uint64_t id, struct span text)
{
    size_t start = perf_fact_begin(out, FACT_LABEL, 0);
    perf_fact_number(out, "id", id);
    perf_fact_text(out, "text", text);
    perf_fact_end(out, start);
}

void perf_write_snapshot(struct buffer *out, uint64_t time, uint64_t number)
{
    size_t start = perf_fact_begin(out, FACT_SNAPSHOT, time);
    perf_fact_number(out, "number", number);
    perf_fact_end(out, start);
}

void perf_write_gap(struct buffer *out, struct perf_origin origin, uint64_t event, enum gap_kind kind,
                    struct span command, uint64_t ns)
{
    size_t start = perf_fact_begin(out, FACT_GAP, origin.time);
    perf_fact_number(out, "id", event);
    perf_fact_number(out, "pid", origin.pid);
    perf_fact_text(out, "command", command);
    perf_fact_number(out, "kind", kind);
    perf_fact_number(out, "ns", ns);
    perf_fact_end(out, start);
}

void perf_write_vdso(struct buffer *out, struct span image)
{
    for (size_t offset = 0; offset < image.size; offset += VDSO_PIECE_SIZE) {
        size_t start = perf_fact_begin(out, FACT_VDSO, 0);
        add_word(out, offset);
        buffer_add(out, span_head(span_after(image, offset), VDSO_PIECE_SIZE));
        perf_fact_end(out, start);
    }
}
