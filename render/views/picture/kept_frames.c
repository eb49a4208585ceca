#include "render/views/picture/kept_frames.h"

#include <stdlib.h>

/* A tree in which a parent's index is below its callees'. */
struct source {
    const struct stack *links;
    const uint64_t *weights;
    size_t count;
    const stack_id *stacks; /* of a chart: the profile's stack that a node shows, */
    const uint64_t *starts; /* and when it began */
};

struct chart {
    ARRAY(struct stack) links;
    ARRAY(uint64_t) weights, starts;
    ARRAY(stack_id) stacks;
};

static uint32_t chart_add(struct chart *chart, struct stack link, stack_id stack, uint64_t start)
{
    ARRAY_PUSH(&chart->links, link);
    ARRAY_PUSH(&chart->weights, 0);
    ARRAY_PUSH(&chart->starts, start);
    ARRAY_PUSH(&chart->stacks, stack);
    return (uint32_t)chart->links.count - 1;
}

static void chart_deinit(struct chart *chart)
{
    free(chart->links.items);
    free(chart->weights.items);
    free(chart->starts.items);
    free(chart->stacks.items);
}

/* A frame goes on for as long as consecutive samples have it. With a timeline, all frames end where the next sample
 * is more than half its weight late, and the chart goes on at that sample's time. */
static struct source chart_unroll(struct chart *chart, const struct profile *profile)
{
    size_t steps;
    const struct timeline_step *timeline = profile_timeline(profile, &steps);
    ARRAY(stack_id) entered = {0};
    uint32_t node = chart_add(chart, (struct stack){0}, ROOT_STACK, 0);
    uint64_t now = 0;
    for (size_t i = 0; i < steps; i++) {
        if (!timeline[i].weight)
            continue;
        if (profile->facts.has_timeline && timeline[i].time > now + timeline[i].weight / 2) {
            now = timeline[i].time;
            node = 0;
        }
        /* Of two different stacks, the one with the higher id is no caller of the other. */
        for (stack_id stack = timeline[i].stack; stack != chart->stacks.items[node];) {
            if (stack > chart->stacks.items[node]) {
                ARRAY_PUSH(&entered, stack);
                stack = profile_stack(profile, stack).parent;
            } else {
                node = chart->links.items[node].parent;
            }
        }
        while (entered.count) {
            stack_id stack = entered.items[--entered.count];
            node = chart_add(chart, (struct stack){node, profile_stack(profile, stack).frame}, stack, now);
        }
        chart->weights.items[node] += timeline[i].weight;
        now += timeline[i].weight;
    }
    free(entered.items);
    return (struct source){chart->links.items, chart->weights.items, chart->links.count, chart->stacks.items,
                           chart->starts.items};
}

/* Totals are counted in bands, each at most 1/128 wider than the last; small totals have a band each. */
#define BAND_BITS 7
#define BANDS ((64 - BAND_BITS + 1) << BAND_BITS)

static inline unsigned band_of(uint64_t total)
{
    unsigned shift = (unsigned)(63 - __builtin_clzll(total | 1 << BAND_BITS)) - BAND_BITS;
    return (shift << BAND_BITS) + (unsigned)(total >> shift);
}

static uint64_t band_floor(unsigned band)
{
    unsigned shift = band >> BAND_BITS ? (band >> BAND_BITS) - 1 : 0;
    return (uint64_t)(band - (shift << BAND_BITS)) << shift;
}

struct subtree_sums {
    uint64_t *totals;
    uint32_t *bands;   /* how many frames fall in each */
    uint64_t weighted; /* how many have a weight of their own */
};

static struct subtree_sums sum_subtrees(const struct source *source)
{
    const struct stack *links = source->links;
    const uint64_t *weights = source->weights;
    uint64_t *totals = memory_resize(NULL, source->count, sizeof *totals);
    uint32_t *bands = memory_alloc(BANDS, sizeof *bands);
    memcpy(totals, weights, source->count * sizeof *totals);
    uint64_t weighted = 0;
    for (size_t i = source->count - 1; i > 0;) {
        /* Most nodes are links in a chain, each the only callee of the one before it, and share one total. */
        uint64_t total = totals[i];
        size_t last = i;
        while (links[i].parent == i - 1 && i > 1 && totals[i - 1] == 0)
            totals[--i] = total;
        totals[links[i].parent] += total;
        bands[band_of(total)] += (uint32_t)(last - i + 1);
        weighted += weights[last] != 0;
        i--;
    }
    return (struct subtree_sums){totals, bands, weighted};
}

/* Takes the nodes whose total is at least `least`. Their totals are overwritten by their places, and a node's
 * `end` is its index in the source. */
static void gather(struct kept_frames *kept, const struct source *source, uint64_t *totals, uint64_t least)
{
    for (size_t i = 0, count = source->count; i < count; i++) {
        if (totals[i] < least && i)
            continue;
        uint32_t parent = i ? (uint32_t)totals[source->links[i].parent] : 0;
        struct outline_node node = {
            .start = source->starts ? source->starts[i] : 0,
            .total = totals[i],
            .self = source->weights[i],
            .frame = source->links[i].frame,
            .depth = i ? kept->items[parent].depth + 1 : 0,
            .parent = parent,
            .end = (uint32_t)i,
            .stack = source->stacks ? source->stacks[i] : (stack_id)i,
        };
        totals[i] = kept->count;
        ARRAY_PUSH(kept, node);
    }
}

/* Of the nodes in `band`, keeps whole rows from the root outwards, as long as they number at most `room`. */
static void trim_band(struct kept_frames *kept, unsigned band, size_t room)
{
    uint32_t *scratch = memory_alloc(kept->count + 1, sizeof *scratch);
    for (size_t i = 1; i < kept->count; i++)
        scratch[kept->items[i].depth] += band_of(kept->items[i].total) == band;
    uint32_t rows = 1;
    while (rows < kept->count && scratch[rows] <= room)
        room -= scratch[rows++];

    uint32_t count = 1;
    for (size_t i = 1; i < kept->count; i++) {
        struct outline_node node = kept->items[i];
        if (node.depth >= rows && band_of(node.total) == band)
            continue;
        node.parent = scratch[node.parent];
        scratch[i] = count;
        kept->items[count++] = node;
    }
    kept->count = count;
    free(scratch);
}

/* Gives a chart one node without a frame for the callees that were left out between two that were kept. */
static void mark_left_out(struct kept_frames *kept, const struct source *source)
{
    struct kept_frames marked = {0};
    uint32_t *nearest = memory_alloc(source->count, sizeof *nearest); /* the place of the node, or of a kept caller */
    ARRAY_PUSH(&marked, kept->items[0]);
    for (size_t i = 1, next = 1; i < source->count; i++) {
        uint32_t caller = nearest[i] = nearest[source->links[i].parent];
        if (next < kept->count && kept->items[next].end == i) {
            kept->items[next].parent = caller;
            nearest[i] = (uint32_t)marked.count;
            ARRAY_PUSH(&marked, kept->items[next]);
            next++;
            continue;
        }
        struct outline_node last = marked.items[marked.count - 1], above = marked.items[caller];
        if (marked.count == 1 || last.frame || last.parent != caller)
            ARRAY_PUSH(&marked, (struct outline_node){.start = source->starts[i],
                                                      .depth = above.depth + 1,
                                                      .parent = caller,
                                                      .stack = above.stack});
        marked.items[marked.count - 1].self += source->weights[i];
        marked.items[marked.count - 1].total += source->weights[i];
    }
    free(nearest);
    free(kept->items);
    *kept = marked;
}

uint64_t kept_frames_choose(struct kept_frames *kept, const struct profile *profile, bool chart, size_t whole_limit,
                            size_t kept_limit)
{
    CLEANUP(chart_deinit) struct chart unrolled = {0};
    struct source source = {
        .links = profile->stacks.items, .weights = profile->weights, .count = profile->stacks.count};
    if (chart)
        source = chart_unroll(&unrolled, profile);
    struct subtree_sums sums = sum_subtrees(&source);

    size_t frames = source.count - 1 - sums.bands[0];
    size_t limit = frames <= whole_limit ? frames : kept_limit, heavier = 0;
    unsigned band = BANDS - 1;
    while (band > 0 && heavier + sums.bands[band] <= limit)
        heavier += sums.bands[band--];
    /* Frames of equal weight go together, unless that would leave little, as of one very deep stack. */
    bool split = band > 0 && heavier < limit / 4;
    ARRAY_RESERVE(kept, 2 * limit + 1);
    gather(kept, &source, sums.totals, band == BANDS - 1 && !split ? UINT64_MAX : band_floor(band + !split));
    if (split)
        trim_band(kept, band, limit - heavier);

    uint64_t left_out = sums.weighted;
    for (size_t i = 1; i < kept->count; i++)
        left_out -= kept->items[i].self != 0;
    if (chart && left_out)
        mark_left_out(kept, &source);
    free(sums.totals);
    free(sums.bands);
    return left_out;
}
