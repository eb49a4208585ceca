#include "render/views/picture/outline.h"

#include <stdlib.h>

#include "formats/codecs/folded/frame_text.h"
#include "render/views/picture/kept_frames.h"

static int compare_texts(const void *a, const void *b)
{
    const struct outline_frame *left = a, *right = b;
    int order = span_compare(left->text, right->text);
    return order ? order : COMPARE(left->id, right->id);
}

/* Lists the frames in use, and turns each node's frame id into an index in that list. */
static void list_frames(struct outline *outline, const struct profile *profile, struct kept_frames *kept)
{
    uint32_t *index = memory_alloc(profile_frame_count(profile), sizeof *index);
    CLEANUP(buffer_deinit) struct buffer text = {0};
    ARRAY_PUSH(&outline->frames, (struct outline_frame){.text = SPAN("all")});
    ARRAY_PUSH(&outline->frames, (struct outline_frame){.text = SPAN("[merged]")});
    index[0] = OUTLINE_MERGED;
    for (size_t i = 1; i < kept->count; i++) {
        frame_id id = kept->items[i].frame;
        if (index[id])
            continue;
        index[id] = 1;
        text.size = 0;
        frame_text_add(&text, profile, id);
        struct span copy = {arena_copy(&outline->texts, buffer_span(&text)), text.size};
        ARRAY_PUSH(&outline->frames, (struct outline_frame){id, copy});
    }
    memory_sort(outline->frames.items + OUTLINE_FIRST_FRAME, outline->frames.count - OUTLINE_FIRST_FRAME,
                sizeof *outline->frames.items, compare_texts);
    for (uint32_t i = OUTLINE_FIRST_FRAME; i < outline->frames.count; i++)
        index[outline->frames.items[i].id] = i;
    for (size_t i = 1; i < kept->count; i++)
        kept->items[i].frame = index[kept->items[i].frame];
    free(index);
}

/* Accounts for the weight of the callees that were left out. */
static void add_merged(struct kept_frames *kept)
{
    size_t count = kept->count;
    uint64_t *callees = memory_alloc(count, sizeof *callees);
    for (size_t i = 1; i < count; i++)
        callees[kept->items[i].parent] += kept->items[i].total;
    for (uint32_t i = 0; i < count; i++) {
        struct outline_node node = kept->items[i];
        uint64_t missing = node.total - node.self - callees[i];
        if (missing)
            ARRAY_PUSH(kept, (struct outline_node){.total = missing,
                                                   .self = missing,
                                                   .frame = OUTLINE_MERGED,
                                                   .depth = node.depth + 1,
                                                   .parent = i,
                                                   .stack = node.stack});
    }
    free(callees);
}

static uint32_t name_rank(const struct outline_node *node, size_t frames)
{
    return node->frame == OUTLINE_MERGED ? (uint32_t)frames : node->frame;
}

static int compare_weights(const void *a, const void *b, void *context)
{
    const struct outline_node *nodes = context;
    const struct outline_node *left = nodes + *(const uint32_t *)a, *right = nodes + *(const uint32_t *)b;
    int merged = COMPARE(left->frame == OUTLINE_MERGED, right->frame == OUTLINE_MERGED);
    if (merged)
        return merged;
    return left->total != right->total ? COMPARE(right->total, left->total) : COMPARE(left->frame, right->frame);
}

/* The nodes in an order in which siblings come as they are drawn, from the left. */
static uint32_t *sequence_nodes(const struct kept_frames *kept, size_t frames, enum outline_order order)
{
    uint32_t *sequence = memory_alloc(kept->count, sizeof *sequence);
    if (order != ORDER_NAME) {
        for (uint32_t i = 0; i < kept->count; i++)
            sequence[i] = i;
        if (order == ORDER_WEIGHT)
            qsort_r(sequence, kept->count, sizeof *sequence, compare_weights, kept->items);
        return sequence;
    }
    uint32_t *next = memory_alloc(frames + 2, sizeof *next);
    for (size_t i = 0; i < kept->count; i++)
        next[name_rank(kept->items + i, frames) + 1]++;
    for (size_t rank = 1; rank <= frames; rank++)
        next[rank] += next[rank - 1];
    for (uint32_t i = 0; i < kept->count; i++)
        sequence[next[name_rank(kept->items + i, frames)]++] = i;
    free(next);
    return sequence;
}

/* Finds each node's place in the drawing order from the sizes of the subtrees before it, so no lists of callees are
 * built or sorted. The outline takes the nodes over. */
static void arrange(struct outline *outline, struct kept_frames *kept, enum outline_order order)
{
    struct placing {
        uint32_t size, place, used;
    } *placings = memory_alloc(kept->count, sizeof *placings);
    for (size_t i = kept->count; i-- > 0;) {
        placings[i].size++;
        if (i)
            placings[kept->items[i].parent].size += placings[i].size;
    }
    uint32_t *sequence = sequence_nodes(kept, outline->frames.count, order);
    for (size_t at = 0; at < kept->count; at++) {
        uint32_t i = sequence[at];
        struct placing *parent = placings + kept->items[i].parent;
        if (i) {
            placings[i].place = parent->used + 1;
            parent->used += placings[i].size;
        }
    }
    free(sequence);

    struct outline_node *nodes = kept->items;
    for (size_t i = 0; i < kept->count; i++) {
        nodes[i].parent = placings[nodes[i].parent].place;
        placings[i].place += nodes[i].parent;
        nodes[i].end = placings[i].place + placings[i].size;
    }
    /* In place: fresh memory costs more than the swaps, of which sorted input needs few. */
    for (uint32_t i = 0; i < kept->count; i++) {
        for (uint32_t place; (place = placings[i].place) != i;) {
            struct outline_node displaced = nodes[place];
            nodes[place] = nodes[i];
            nodes[i] = displaced;
            placings[i].place = placings[place].place;
            placings[place].place = place;
        }
    }
    free(placings);
    outline->nodes = nodes;
    outline->count = (uint32_t)kept->count;
}

/* Callees start at their caller's left edge, and follow each other without a gap. */
static void pack_left(struct outline *outline)
{
    uint64_t edge = 0;
    for (uint32_t i = 0; i < outline->count; i++) {
        struct outline_node *node = outline->nodes + i;
        node->start = edge;
        for (uint32_t done = i; outline->nodes[done].end == i + 1 && done; done = outline->nodes[done].parent)
            edge = outline->nodes[done].start + outline->nodes[done].total;
    }
}

void outline_init(struct outline *outline, const struct profile *profile, enum outline_order order, size_t whole_limit,
                  size_t kept_limit)
{
    *outline = (struct outline){0};
    struct kept_frames kept = {0};
    outline->merged_stacks = kept_frames_choose(&kept, profile, order == ORDER_TIME, whole_limit, kept_limit);
    list_frames(outline, profile, &kept);
    if (outline->merged_stacks)
        add_merged(&kept);
    arrange(outline, &kept, order);
    if (order != ORDER_TIME)
        pack_left(outline);
}

void outline_deinit(struct outline *outline)
{
    free(outline->nodes);
    free(outline->frames.items);
    arena_deinit(&outline->texts);
    *outline = (struct outline){0};
}
