#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "collect/engines/perf/pacer.h"
#include "collect/engines/perf/urgency.h"
#include "collect/stream/mapping_list.h"

#define USUAL 1000000

static void add_mapping(struct mapping_list *list, uint64_t start, uint64_t size, uint64_t number)
{
    CLEANUP(buffer_deinit) struct buffer record = {0};
    perf_write_mapping(&record, (struct perf_origin){1, 1, 0},
                       &(struct perf_mapping){.start = start, .size = size, .offset = number, .path = SPAN("/lib")});
    mapping_list_add(list, (const void *)record.data);
}

/* The truth is an array with the latest mapping of each address. */
static void the_mappings_that_show_are_kept_in_order(void **state)
{
    (void)state;
    enum {
        ADDRESSES = 200,
        MAPPINGS = 3000
    };
    CLEANUP(mapping_list_deinit) struct mapping_list list = {0};
    uint64_t latest[ADDRESSES] = {0}, replayed[ADDRESSES] = {0};
    for (uint64_t number = 1; number <= MAPPINGS; number++) {
        uint64_t size = 1 + map_hash(number) % 12, start = map_hash(number + MAPPINGS) % (ADDRESSES - size);
        add_mapping(&list, start, size, number);
        for (uint64_t address = start; address < start + size; address++)
            latest[address] = number;
    }
    mapping_list_prune(&list);
    struct span rest = buffer_span(&list.records);
    for (const struct mmap2_record *kept; (kept = (const void *)records_next(&rest));) {
        bool shows = false;
        for (uint64_t address = kept->start; address < kept->start + kept->size; address++) {
            replayed[address] = kept->offset;
            shows |= latest[address] == kept->offset;
        }
        assert_true(shows);
    }
    assert_memory_equal(latest, replayed, sizeof latest);
}

static void pruning_reads_each_mapping_a_few_times_in_all(void **state)
{
    (void)state;
    CLEANUP(mapping_list_deinit) struct mapping_list list = {0};
    size_t bytes_read = 0;
    for (uint64_t i = 0; i < 20000; i++) {
        size_t before = list.pruned_size;
        add_mapping(&list, i * 4096, 4096, i);
        bytes_read += list.pruned_size != before ? list.records.size : 0;
    }
    assert_in_range(bytes_read, list.records.size / 2, 2 * list.records.size);
}

static void the_period_shortens_for_short_tasks_and_comes_back(void **state)
{
    (void)state;
    CLEANUP(pacer_deinit) struct pacer pacer;
    pacer_init(&pacer, USUAL, USUAL / 10);
    for (uint32_t tid = 1; tid <= 40; tid++)
        pacer_note_exit(&pacer, tid);
    assert_true(pacer_end_round(&pacer, 0));
    assert_int_equal(pacer.period, USUAL / 8);
    assert_int_equal(pacer_weigh(&pacer, 50, USUAL / 8), USUAL / 8);
    assert_int_equal(pacer_weigh(&pacer, 51, USUAL), USUAL);
    assert_true(pacer_end_round(&pacer, 100));
    assert_int_equal(pacer.period, USUAL / 4);
    for (int round = 0; round < 20; round++) {
        for (int i = 0; i < 20; i++)
            pacer_weigh(&pacer, 51, USUAL);
        pacer_end_round(&pacer, 0);
    }
    assert_int_equal(pacer.period, USUAL);
}

static void a_thread_that_lives_on_is_thinned_and_keeps_its_time(void **state)
{
    (void)state;
    CLEANUP(pacer_deinit) struct pacer pacer;
    pacer_init(&pacer, USUAL, USUAL / 10);
    uint64_t weight = 0, samples = 0;
    for (int i = 0; i < 8000; i++) {
        uint64_t one = pacer_weigh(&pacer, 7, USUAL / 8);
        weight += one;
        samples += one > 0;
    }
    assert_int_equal(weight, 1000ULL * USUAL);
    assert_in_range(samples, 1000, 1200);
}

static void a_crowd_raises_the_priority_and_it_sinks_back(void **state)
{
    (void)state;
    const uint64_t round_ns = 20000000;
    struct urgency urgency = {0};
    uint64_t now = 0;
    for (int64_t threads = 0; threads <= 500; threads += 10)
        assert_false(urgency_end_round(&urgency, threads, now += round_ns));
    assert_true(urgency_end_round(&urgency, 600, now += round_ns));
    assert_int_equal(urgency.niceness, -20);
    assert_false(urgency_raise(&urgency, now));
    for (int round = 0; round < 50; round++)
        urgency_end_round(&urgency, 600, now += round_ns);
    assert_int_equal(urgency.niceness, -17);
    for (int round = 0; round < 500; round++)
        urgency_end_round(&urgency, 0, now += round_ns);
    assert_int_equal(urgency.niceness, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_mappings_that_show_are_kept_in_order),
        cmocka_unit_test(pruning_reads_each_mapping_a_few_times_in_all),
        cmocka_unit_test(the_period_shortens_for_short_tasks_and_comes_back),
        cmocka_unit_test(a_thread_that_lives_on_is_thinned_and_keeps_its_time),
        cmocka_unit_test(a_crowd_raises_the_priority_and_it_sinks_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
