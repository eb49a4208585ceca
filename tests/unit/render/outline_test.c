#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "render/views/picture/outline.h"

enum {
    SAMPLES = 400
};

static uint32_t next_random(uint32_t *seed)
{
    *seed = *seed * 1664525 + 1013904223;
    return *seed >> 12;
}

static void add_sample(struct profile *profile, uint32_t seed)
{
    stack_id stack = ROOT_STACK;
    for (uint32_t depth = 1 + next_random(&seed) % 8; depth; depth--) {
        char name = (char)('a' + next_random(&seed) % 3);
        stack = profile_add_stack(profile, stack, profile_add_named(profile, (struct span){&name, 1}, FRAME_NATIVE));
    }
    profile_add_weight(profile, stack, (uint64_t)(next_random(&seed) % 4) << next_random(&seed) % 12, 0);
}

/* The same samples whether `backwards` or not, but with other ids. */
static struct profile *create_profile(uint32_t seed, bool backwards)
{
    struct profile *profile = profile_create();
    profile->facts.time_order = true;
    for (uint32_t i = 0; i < SAMPLES; i++)
        add_sample(profile, (seed * SAMPLES + (backwards ? SAMPLES - 1 - i : i)) * 2654435761U);
    return profile;
}

/* Callees lie inside their caller without overlap, and with its own weight they fill it. */
static void check_nesting(const struct outline *outline)
{
    for (uint32_t i = 0; i < outline->count; i++) {
        const struct outline_node *node = outline->nodes + i;
        uint64_t sum = node->self, edge = node->start;
        for (uint32_t at = i + 1; at < node->end; at = outline->nodes[at].end) {
            const struct outline_node *callee = outline->nodes + at;
            assert_int_equal(callee->parent, i);
            assert_int_equal(callee->depth, node->depth + 1);
            assert_true(callee->start >= edge);
            edge = callee->start + callee->total;
            sum += callee->total;
        }
        assert_true(edge <= node->start + node->total);
        assert_int_equal(sum, node->total);
    }
}

static void check_heaviest_kept(const struct outline *outline, const struct profile *profile, size_t limit)
{
    uint64_t *totals = profile_sum_subtrees(profile), lightest = UINT64_MAX, left_out = 0;
    size_t kept = 0;
    for (uint32_t i = 1; i < outline->count; i++) {
        const struct outline_node *node = outline->nodes + i;
        if (node->frame == OUTLINE_MERGED)
            continue;
        assert_int_equal(node->total, totals[node->stack]);
        assert_int_equal(node->self, profile_weight(profile, node->stack));
        totals[node->stack] = 0;
        lightest = node->total < lightest ? node->total : lightest;
        kept++;
    }
    for (stack_id id = 1; id < profile_stack_count(profile); id++) {
        assert_true((double)totals[id] <= 1.01 * (double)lightest);
        left_out += totals[id] && profile_weight(profile, id);
    }
    assert_true(kept <= limit);
    assert_int_equal(outline->merged_stacks, left_out);
    free(totals);
}

static void keeps_the_heaviest_and_every_total(void **state)
{
    (void)state;
    for (uint32_t seed = 0; seed < 150; seed++) {
        struct profile *profile = create_profile(seed, false);
        enum outline_order order = seed % 3;
        size_t limit = (size_t)seed * seed / 8;
        CLEANUP(outline_deinit) struct outline outline;
        outline_init(&outline, profile, order, limit, limit);
        assert_int_equal(outline.nodes[0].total, profile_total_weight(profile));
        check_nesting(&outline);
        if (order != ORDER_TIME)
            check_heaviest_kept(&outline, profile, limit);
        profile_destroy(profile);
    }
}

static void does_not_depend_on_ids(void **state)
{
    (void)state;
    for (uint32_t seed = 0; seed < 60; seed++) {
        struct outline outlines[2];
        for (int i = 0; i < 2; i++) {
            struct profile *profile = create_profile(seed, i);
            outline_init(outlines + i, profile, seed % 2 ? ORDER_NAME : ORDER_WEIGHT, seed * 20, seed * 10);
            profile_destroy(profile);
        }
        assert_int_equal(outlines[0].count, outlines[1].count);
        for (uint32_t i = 0; i < outlines[0].count; i++) {
            assert_int_equal(outlines[0].nodes[i].frame, outlines[1].nodes[i].frame);
            assert_int_equal(outlines[0].nodes[i].start, outlines[1].nodes[i].start);
            assert_int_equal(outlines[0].nodes[i].total, outlines[1].nodes[i].total);
        }
        outline_deinit(outlines);
        outline_deinit(outlines + 1);
    }
}

static void keeps_the_start_of_a_stack_too_deep_to_keep(void **state)
{
    (void)state;
    struct profile *profile = profile_create();
    stack_id stack = ROOT_STACK;
    for (int depth = 0; depth < 1000; depth++)
        stack = profile_add_stack(profile, stack, profile_add_named(profile, SPAN("f"), FRAME_NATIVE));
    profile_add_weight(profile, stack, UINT64_MAX, 0);
    CLEANUP(outline_deinit) struct outline outline;
    outline_init(&outline, profile, ORDER_NAME, 500, 100);
    assert_int_equal(outline.count, 102);
    assert_int_equal(outline.nodes[101].frame, OUTLINE_MERGED);
    check_nesting(&outline);
    profile_destroy(profile);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keeps_the_heaviest_and_every_total),
        cmocka_unit_test(does_not_depend_on_ids),
        cmocka_unit_test(keeps_the_start_of_a_stack_too_deep_to_keep),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
