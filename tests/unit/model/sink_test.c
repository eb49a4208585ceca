#include "tests/unit/seeded.h"

#include "formats/model/sink.h"
#include "formats/model/transform.h"

enum {
    SAMPLES = 200,
    LONGEST = 5000,
};

static void assert_text(struct span text, const char *expected)
{
    assert_int_equal(text.size, strlen(expected));
    assert_memory_equal(text.data, expected, text.size);
}

static stack_id stack_named(struct sink *sink, const char *name)
{
    return profile_add_stack(sink->profile, ROOT_STACK, profile_add_named(sink->profile, span_of(name), FRAME_NATIVE));
}

static void spellings_of_one_metric_add_up_and_others_do_not(void **state)
{
    (void)state;
    static const char *const events[][3] = {
        {"cpu/cycles/P", "cycles:P", "cycles"},           {"task-clock", "cpu-clock:u", "cpu-clock"},
        {"task-clock:u", "task-clock:k", "task-clock"},   {"cpu_core/cycles/", "cpu_atom/cycles,period=9/", "cycles"},
        {"faults", "page-faults", "page-faults"},         {"cycles", "ref-cycles", ""},
        {"cpu/event=0x3c/", "cpu/event=0xc0/", ""},       {"cpu/cycles,inv,cmask=1/", "cycles", ""},
        {"sched:sched_switch", "sched:sched_wakeup", ""},
    };
    for (size_t i = 0; i < COUNT_OF(events); i++) {
        assert_text(metric_common_event(span_of(events[i][0]), span_of(events[i][1])), events[i][2]);
        assert_text(metric_common_event(span_of(events[i][1]), span_of(events[i][0])), events[i][2]);
    }
    assert_text(metric_common_unit(SPAN("events"), SPAN("count")), "count");
    assert_text(metric_common_unit(SPAN("ns"), SPAN("nanoseconds")), "nanoseconds");
    assert_text(metric_common_unit(SPAN("microseconds"), SPAN("nanoseconds")), "");
    assert_text(metric_common_unit(SPAN("samples"), SPAN("count")), "");
}

/* The truth is counted nanosecond by nanosecond. */
static void a_time_range_gets_the_part_of_each_wait_that_lies_in_it(void **state)
{
    (void)state;
    uint64_t seed = 13;
    for (int round = 0; round < 50; round++) {
        struct selection selection = {.has_time_range = true, .time_from = seeded_below(&seed, LONGEST)};
        selection.time_to = selection.time_from + 1 + seeded_below(&seed, LONGEST);
        struct sink_options options = {0};
        struct sink sink;
        sink_init(&sink, &selection, &options);
        sink_set_origin(&sink, 1000);
        uint64_t truth = 0;
        for (int i = 0; i < SAMPLES; i++) {
            uint64_t start = seeded_below(&seed, LONGEST), length = seeded_below(&seed, 300);
            for (uint64_t time = start; time < start + length; time++)
                truth += time >= selection.time_from && time < selection.time_to;
            sink_put(&sink, (struct sample){.has_time = true, .time = 1000 + start, .length = length, .value = length});
        }
        assert_int_equal(profile_total_weight(sink.profile), truth);
        profile_destroy(sink.profile);
        sink_deinit(&sink);
    }
}

static struct profile *read_two_threads(bool time_order)
{
    struct selection selection = {0};
    struct sink_options options = {.time_order = time_order};
    struct sink sink;
    sink_init(&sink, &selection, &options);
    for (uint32_t i = 0; i < 3; i++)
        sink_put(&sink, (struct sample){.stack = stack_named(&sink, "work"),
                                        .thread = {7, 7 + i % 2, i % 2 ? SPAN("helper") : SPAN("main")},
                                        .state = i == 2 ? SPAN("BLOCKED") : SPAN(""),
                                        .has_time = true,
                                        .time = 500 + 10 * i,
                                        .value = 4});
    sink_deinit(&sink);
    return sink.profile;
}

static void the_timeline_is_kept_on_request_and_survives_a_transform(void **state)
{
    (void)state;
    size_t count;
    struct profile *summed = read_two_threads(false), *ordered = read_two_threads(true);
    profile_timeline(summed, &count);
    assert_int_equal(count, 0);
    assert_int_equal(profile_total_weight(summed), 12);

    struct profile *copy = profile_map_frames(ordered, NULL, NULL);
    const struct timeline_step *steps = profile_timeline(copy, &count);
    assert_int_equal(count, 3);
    assert_int_equal(steps[2].time, 20);
    assert_int_equal(steps[0].thread, steps[2].thread);
    assert_int_equal(profile_thread(copy, steps[1].thread).tid, 8);
    assert_text(profile_label(copy, profile_thread(copy, steps[1].thread).name), "helper");
    assert_text(profile_label(copy, steps[2].state), "BLOCKED");
    profile_destroy(summed);
    profile_destroy(ordered);
    profile_destroy(copy);
}

static void other_metrics_are_kept_in_their_units_and_merge(void **state)
{
    (void)state;
    struct selection selection = {.event = "space", .keeps_other_metrics = true};
    struct sink_options options = {0};
    struct sink sink;
    sink_init(&sink, &selection, &options);
    sink_add_metric(&sink, (struct metric){.event = SPAN("wall"), .unit = metric_parse_unit(SPAN("ms"))});
    sink_add_metric(&sink, (struct metric){.event = SPAN("space"), .unit.name = SPAN(UNIT_BYTES)});
    sink_put(&sink, (struct sample){.stack = stack_named(&sink, "work"), .values = (uint64_t[]){3, 64}});
    struct profile *twice = profile_map_frames(sink.profile, NULL, NULL);
    struct error error;
    assert_true(profile_merge(twice, sink.profile, &error));

    size_t count;
    const struct other_metric *others = profile_other_metrics(twice, &count);
    assert_string_equal(twice->facts.event, "space");
    assert_int_equal(profile_total_weight(twice), 128);
    assert_int_equal(count, 1);
    assert_text(profile_label(twice, others[0].unit), UNIT_NANOSECONDS);
    assert_int_equal(other_metric_value(&others[0], 1), 6000000);
    profile_destroy(twice);
    profile_destroy(sink.profile);
    sink_deinit(&sink);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spellings_of_one_metric_add_up_and_others_do_not),
        cmocka_unit_test(a_time_range_gets_the_part_of_each_wait_that_lies_in_it),
        cmocka_unit_test(the_timeline_is_kept_on_request_and_survives_a_transform),
        cmocka_unit_test(other_metrics_are_kept_in_their_units_and_merge),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
