#include "collect/engines/perf/sample.h"

#include "formats/core/arch/arch.h"
#include "formats/core/cursor.h"

/* In code without frame pointers that register may point anywhere, and a walk then takes a step or two by chance. */
#define CREDIBLE_STEPS 2
#define CREDIBLE_FRAME_SIZE (UINT64_C(8) << 20)
#define CREDIBLE_CODE_SIZE (UINT64_C(1) << 30)
#define LOWEST_CODE 0x10000

static const uint64_t *take_words(struct cursor *cursor, uint64_t count)
{
    /* Also for none, the result is a place in the record. */
    const void *words = cursor->bytes.data + cursor->offset;
    cursor_array(cursor, count, sizeof(uint64_t));
    return words;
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
    if (type & PERF_SAMPLE_CALLCHAIN) {
        fields->callchain_count = cursor_u64(&cursor);
        fields->callchain = take_words(&cursor, fields->callchain_count);
    }
    if (type & PERF_SAMPLE_RAW)
        fields->raw = cursor_bytes(&cursor, cursor_u32(&cursor));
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

static uint64_t register_value(const struct perf_event_attr *attr, const struct perf_sample_fields *fields,
                               enum arch_slot slot)
{
    return fields->registers[arch_perf_index(arch_of_host(), attr->sample_regs_user, slot)];
}

uint64_t sample_early_end(const struct perf_event_attr *attr, const struct perf_sample_fields *fields)
{
    if (!fields->registers || fields->stack.size == 0)
        return 0;
    /* The room for the copy stands before it. */
    uint64_t room = ((const uint64_t *)fields->stack.data)[-1];
    return fields->stack.size < room ? register_value(attr, fields, SLOT_SP) + fields->stack.size : 0;
}

static bool is_near(uint64_t address, uint64_t other)
{
    return address - other + CREDIBLE_CODE_SIZE < 2 * CREDIBLE_CODE_SIZE;
}

/* Go runs parts of its runtime on another stack, and the frame pointer leads back. A list in the heap can be walked
 * too, but what passes for its return addresses are small numbers, or other places in the heap. */
static bool walks_other_stack(const uint64_t *returns, size_t steps, uint64_t frame)
{
    for (size_t i = 0; i < steps; i++)
        if (returns[i] < LOWEST_CODE || is_near(returns[i], frame) || !is_near(returns[i], returns[0]))
            return false;
    return steps >= CREDIBLE_STEPS;
}

/* Whether a walk of this many steps followed true frame records, and got beyond the copy. */
static bool walk_knows_more(const struct perf_event_attr *attr, const struct perf_sample_fields *fields, size_t steps)
{
    const struct arch *arch = arch_of_host();
    uint64_t top = register_value(attr, fields, SLOT_SP), frame = register_value(attr, fields, SLOT_FP);
    if (frame - top > CREDIBLE_FRAME_SIZE)
        return walks_other_stack(fields->callchain + fields->callchain_count - steps, steps, frame);
    struct cursor cursor = cursor_over(fields->stack);
    for (size_t inside = 0; inside < steps; inside++) {
        cursor_seek(&cursor, frame - top + (uint64_t)arch->return_address_offset + sizeof frame);
        cursor_seek(&cursor, frame - top + (uint64_t)arch->saved_fp_offset);
        frame = cursor_u64(&cursor);
        if (cursor.failed)
            return inside >= CREDIBLE_STEPS || steps - inside >= CREDIBLE_STEPS;
    }
    return false;
}

void sample_drop_repeated_chain(const struct perf_event_attr *attr, struct perf_sample_fields *fields)
{
    size_t start = 0;
    while (start < fields->callchain_count && fields->callchain[start] != PERF_CONTEXT_USER)
        start++;
    if (!fields->registers || fields->stack.size == 0)
        return;
    /* The marker and the program counter come before the return addresses. */
    size_t entries = fields->callchain_count - start;
    if (entries <= 2 || !walk_knows_more(attr, fields, entries - 2))
        fields->callchain_count = start;
}

/* Appends the record up to the end of its callchain, and returns what follows that. */
static const char *append_through_chain(struct buffer *out, const struct perf_event_header *record,
                                        const struct perf_sample_fields *fields)
{
    const uint64_t *count_word = fields->callchain - 1;
    uint64_t kept = fields->callchain_count;
    buffer_add(out, span_between((const char *)record, (const char *)count_word));
    buffer_append(out, &kept, sizeof kept);
    buffer_append(out, fields->callchain, kept * sizeof kept);
    return (const char *)(fields->callchain + *count_word);
}

/* The copy stands between two words: its size, and how much of it was filled. */
static const char *append_through_stack(struct buffer *out, const char *from, struct span stack)
{
    const uint64_t *size_word = (const uint64_t *)stack.data - 1;
    uint64_t kept = stack.size / 8 * 8;
    buffer_add(out, span_between(from, (const char *)size_word));
    buffer_append(out, &kept, sizeof kept);
    if (kept) {
        buffer_append(out, stack.data, kept);
        buffer_append(out, &kept, sizeof kept);
    }
    return stack.data + *size_word + sizeof kept;
}

void sample_append_trimmed(struct buffer *out, const struct perf_event_header *record,
                           const struct perf_sample_fields *fields)
{
    size_t start = out->size;
    const char *rest = fields->callchain ? append_through_chain(out, record, fields) : (const char *)record;
    if (fields->stack.data)
        rest = append_through_stack(out, rest, fields->stack);
    buffer_add(out, span_between(rest, (const char *)record + record->size));
    uint16_t size = (uint16_t)(out->size - start);
    memcpy(out->data + start + offsetof(struct perf_event_header, size), &size, sizeof size);
}
