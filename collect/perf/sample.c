#include "collect/perf/sample.h"

#include "formats/base/cursor.h"

static const uint64_t *take_words(struct cursor *cursor, uint64_t count)
{
    return (const void *)cursor_array(cursor, count, sizeof(uint64_t)).data;
}

void sample_parse(const struct perf_event_attr *attr, const struct perf_event_header *record,
                  struct perf_sample_fields *fields)
{
    uint64_t type = attr->sample_type;
    struct cursor cursor = cursor_over((struct span){(const char *)(record + 1), record->size - sizeof *record});
    *fields = (struct perf_sample_fields){0};
    fields->in_kernel = (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
    fields->id = cursor_u64(&cursor);
    fields->ip = cursor_u64(&cursor);
    fields->origin.pid = cursor_u32(&cursor);
    fields->origin.tid = cursor_u32(&cursor);
    fields->origin.time = cursor_u64(&cursor);
    fields->address = type & PERF_SAMPLE_ADDR ? cursor_u64(&cursor) : 0;
    fields->period = type & PERF_SAMPLE_PERIOD ? cursor_u64(&cursor) : attr->sample_period;
    fields->callchain_count = cursor_u64(&cursor);
    fields->callchain = take_words(&cursor, fields->callchain_count);
    if (type & PERF_SAMPLE_BRANCH_STACK)
        cursor_array(&cursor, cursor_u64(&cursor), sizeof(struct perf_branch_entry));
    if ((type & PERF_SAMPLE_REGS_USER) && cursor_u64(&cursor) != PERF_SAMPLE_REGS_ABI_NONE)
        fields->registers = take_words(&cursor, (uint64_t)__builtin_popcountll(attr->sample_regs_user));
    uint64_t stack_size = type & PERF_SAMPLE_STACK_USER ? cursor_u64(&cursor) : 0;
    if (stack_size) {
        struct span copy = cursor_bytes(&cursor, stack_size);
        fields->stack = span_head(copy, cursor_u64(&cursor));
    }
    fields->weight = type & PERF_SAMPLE_WEIGHT ? cursor_u64(&cursor) : 0;
}

void sample_append_trimmed(struct buffer *out, const struct perf_event_header *record,
                           const struct perf_sample_fields *fields)
{
    if (!fields->stack.data) {
        buffer_append(out, record, record->size);
        return;
    }
    /* The copy stands between two words: its size, and how much of it was filled. */
    const char *bytes = (const char *)record, *size_word = fields->stack.data - sizeof(uint64_t);
    uint64_t size, kept = fields->stack.size / 8 * 8;
    memcpy(&size, size_word, sizeof size);
    size_t start = out->size;
    buffer_add(out, span_between(bytes, size_word));
    buffer_append(out, &kept, sizeof kept);
    if (kept) {
        buffer_append(out, fields->stack.data, kept);
        buffer_append(out, &kept, sizeof kept);
    }
    buffer_add(out, span_between(fields->stack.data + size + sizeof(uint64_t), bytes + record->size));
    uint16_t record_size = (uint16_t)(out->size - start);
    memcpy(out->data + start + offsetof(struct perf_event_header, size), &record_size, sizeof record_size);
}
