#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "formats/model/profile.h"

enum {
    SAMPLES = 1200000,
    PERIOD = 250000,
    PHASE = 100000, /* samples; the two stacks take turns */
};

static void a_long_timeline_gets_coarser_and_stays_true(void **state)
{
    (void)state;
    struct profile *profile = profile_create();
    profile->facts.has_timeline = true;
    stack_id stacks[3];
    for (size_t i = 0; i < COUNT_OF(stacks); i++)
        stacks[i] = profile_add_stack(profile, ROOT_STACK,
                                      profile_add_named(profile, (struct span){&"abc"[i], 1}, FRAME_NATIVE));
    struct timeline_step wait = {
        .stack = stacks[2], .has_time = true, .time = 123, .length = 200000000, .weight = 200000000, .samples = 1};
    profile_add_step(profile, wait, 0);
    for (uint64_t i = 0; i < SAMPLES; i++)
        profile_add_step(
            profile,
            (struct timeline_step){
                .stack = stacks[i / PHASE % 2], .has_time = true, .time = i * PERIOD, .weight = PERIOD, .samples = 1},
            0);

    size_t count;
    const struct timeline_step *steps = profile_timeline(profile, &count);
    assert_true(count < LIMIT_TIMELINE_STEPS / 2);
    assert_int_equal(profile->timeline.resolution, 1000000);
    uint64_t by_phase[SAMPLES / PHASE] = {0};
    for (const struct timeline_step *step = steps; step < steps + count; step++) {
        if (step->stack == stacks[2]) {
            assert_int_equal(step->time, wait.time);
            assert_int_equal(step->length, wait.length);
            continue;
        }
        size_t phase = step->time / PERIOD / PHASE;
        assert_int_equal(timeline_step_end(step) / PERIOD / PHASE, phase);
        assert_int_equal(step->stack, stacks[phase % 2]);
        assert_int_equal(step->weight, step->samples * PERIOD);
        by_phase[phase] += step->samples;
    }
    for (size_t i = 0; i < COUNT_OF(by_phase); i++)
        assert_int_equal(by_phase[i], PHASE);
    profile_destroy(profile);
}

static void runnable_means_running_only_to_java(void **state)
{
    (void)state;
    assert_int_equal(activity_of_state(SPAN("RUNNABLE")), ACTIVITY_RUNNING);
    assert_int_equal(activity_of_state(SPAN("runnable")), ACTIVITY_READY);
    assert_int_equal(activity_of_state(SPAN("")), ACTIVITY_RUNNING);
    assert_int_equal(activity_of_state(SPAN("TIMED_WAITING")), ACTIVITY_WAITING);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_long_timeline_gets_coarser_and_stays_true),
        cmocka_unit_test(runnable_means_running_only_to_java),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
