#include "render/views/reports/costs.h"

#include <stdlib.h>

#include "formats/core/buffer.h"
#include "render/analysis/outermost.h"

/* Without the module itself, a kernel mark or a name such as "[libz.so.1+0x5a10]" still tells. */
static struct span module_of(const struct profile *profile, const struct frame *frame)
{
    if (frame->module)
        return profile_string(profile, profile_module(profile, frame->module)->path);
    if (frame->kind == FRAME_KERNEL)
        return SPAN("[kernel]");
    struct span name = profile_string(profile, frame->name);
    const char *offset = span_take(&name, SPAN("[")) ? span_find(name, SPAN("+0x")) : NULL;
    return offset ? span_between(name.data, offset) : SPAN("");
}

bool costs_can_group(const struct profile *profile, enum grouping grouping)
{
    for (frame_id id = 1; id < profile_frame_count(profile); id++) {
        const struct frame *frame = profile_frame(profile, id);
        if (grouping == BY_MODULE ? frame->module : grouping == BY_LINE ? frame->line : frame->file)
            return true;
    }
    return grouping == BY_FUNCTION || !profile_total_weight(profile);
}

static void add_label(struct buffer *label, const struct profile *profile, const struct frame *frame,
                      enum grouping grouping)
{
    struct span file = profile_string(profile, frame->file);
    if (grouping == BY_FILE || grouping == BY_MODULE) {
        struct span path = grouping == BY_FILE ? file : module_of(profile, frame);
        buffer_add(label, path.size ? path : SPAN(UNKNOWN_NAME));
        return;
    }
    buffer_add(label, profile_string(profile, frame->name));
    if (grouping == BY_LINE && file.size) {
        buffer_add_byte(label, ' ');
        buffer_add(label, file);
        buffer_format(label, ":%u", frame->line);
    }
}

static int compare_by_self(const void *a, const void *b)
{
    const struct cost *first = a, *second = b;
    if (first->self != second->self)
        return COMPARE(second->self, first->self);
    return first->total != second->total ? COMPARE(second->total, first->total)
                                         : span_compare(first->label, second->label);
}

static int compare_by_total(const void *a, const void *b)
{
    const struct cost *first = a, *second = b;
    return first->total != second->total ? COMPARE(second->total, first->total) : compare_by_self(a, b);
}

static void label_frames(struct costs *costs, const struct profile *profile, enum grouping grouping)
{
    CLEANUP(buffer_deinit) struct buffer label = {0};
    costs->key_of_frame = memory_alloc(profile_frame_count(profile), sizeof *costs->key_of_frame);
    costs->items = memory_alloc(profile_frame_count(profile), sizeof *costs->items);
    for (frame_id id = 1; id < profile_frame_count(profile); id++) {
        label.size = 0;
        add_label(&label, profile, profile_frame(profile, id), grouping);
        uint32_t key = costs->key_of_frame[id] = interner_add(&costs->labels, buffer_span(&label));
        struct cost *cost = &costs->items[key];
        if (!cost->frame || (!profile_frame(profile, cost->frame)->file && profile_frame(profile, id)->file))
            cost->frame = id;
    }
    costs->key_count = interner_count(&costs->labels);
}

void costs_init(struct costs *costs, const struct profile *profile, enum grouping grouping)
{
    *costs = (struct costs){0};
    label_frames(costs, profile, grouping);
    /* A command's name is in no file or module, and would put all of the profile under "[unknown]". */
    bool skips_root = grouping >= BY_FILE && profile->facts.root >= ROOT_COMM;
    uint32_t *keys = memory_alloc(profile_stack_count(profile), sizeof *keys), skipped = (uint32_t)costs->key_count;
    for (stack_id id = 1; id < profile_stack_count(profile); id++) {
        struct stack stack = profile_stack(profile, id);
        keys[id] = skips_root && stack.parent == ROOT_STACK ? skipped : costs->key_of_frame[stack.frame];
    }
    bool *outermost = outermost_stacks(profile, keys, costs->key_count + 1);
    uint64_t *totals = profile_sum_subtrees(profile);
    for (stack_id id = 1; id < profile_stack_count(profile); id++) {
        struct cost *cost = &costs->items[costs->key_of_frame[profile_stack(profile, id).frame]];
        cost->self += profile_weight(profile, id);
        cost->total += keys[id] == skipped ? profile_weight(profile, id) : outermost[id] ? totals[id] : 0;
    }
    for (uint32_t key = 0; key < costs->key_count; key++) {
        struct cost cost = costs->items[key];
        cost.key = key;
        cost.label = interner_text(&costs->labels, key);
        if (cost.total)
            costs->items[costs->count++] = cost;
    }
    memory_sort(costs->items, costs->count, sizeof costs->items[0], compare_by_self);
    free(totals);
    free(outermost);
    free(keys);
}

void costs_deinit(struct costs *costs)
{
    free(costs->items);
    free(costs->key_of_frame);
    interner_deinit(&costs->labels);
}

void costs_sort_by_total(struct costs *costs)
{
    memory_sort(costs->items, costs->count, sizeof costs->items[0], compare_by_total);
}
