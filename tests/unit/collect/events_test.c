#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <ftw.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "collect/engines/perf/ring_size.h"
#include "collect/engines/stat/report.h"
#include "collect/events/pmu.h"

/* A PMU with AMD's split event field and Intel's load latency. A NULL text makes a folder. */
static const char *const pmu_files[][2] = {
    {"cpu", NULL},
    {"cpu/format", NULL},
    {"cpu/events", NULL},
    {"cpu/type", "4\n"},
    {"cpu/format/event", "config:0-7,32-35\n"},
    {"cpu/format/umask", "config:8-15\n"},
    {"cpu/format/inv", "config:23\n"},
    {"cpu/format/ldlat", "config1:0-15\n"},
    {"cpu/events/mem-loads", "event=0xcd,umask=0x1,ldlat=3\n"},
    {"cpu/events/mem-loads.unit", "loads\n"},
    {"cpu/events/open", "event=0x2,umask=?\n"},
};

static int make_pmu(void **state)
{
    char *folder = *state = memory_format("/tmp/flamepipe-pmu.XXXXXX");
    assert_non_null(mkdtemp(folder));
    for (size_t i = 0; i < COUNT_OF(pmu_files); i++) {
        char *path = memory_format("%s/%s", folder, pmu_files[i][0]);
        FILE *file = pmu_files[i][1] ? fopen(path, "w") : NULL;
        assert_true(file ? fputs(pmu_files[i][1], file) >= 0 && fclose(file) == 0 : mkdir(path, 0700) == 0);
        free(path);
    }
    return 0;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *position)
{
    (void)status, (void)type, (void)position;
    return remove(path);
}

static int remove_pmu(void **state)
{
    int result = nftw(*state, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    free(*state);
    return result;
}

static void encodes_the_terms_of_a_pmu(void **state)
{
    static const struct {
        const char *terms;
        uint64_t config, config1, period;
    } cases[] = {
        {"event=0x1c2,umask=3,inv", 0x1008003c2, 0, 0},
        {"mem-loads", 0x1cd, 3, 0},
        {"mem-loads,ldlat=48,period=1000", 0x1cd, 48, 1000},
        {"open,umask=0x10", 0x1002, 0, 0},
        {"config=0xffff,umask=0", 0xff, 0, 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct perf_event_attr attr;
        struct error error;
        assert_true(pmu_encode(*state, SPAN("cpu"), span_of(cases[i].terms), &attr, &error));
        assert_int_equal(attr.type, 4);
        assert_int_equal(attr.config, cases[i].config);
        assert_int_equal(attr.config1, cases[i].config1);
        assert_int_equal(attr.sample_period, cases[i].period);
    }
}

static void refuses_terms_that_do_not_fit(void **state)
{
    static const char *const cases[][2] = {{"event=0x1000", "only 12 bits"}, {"umask=x", "needs a number"},
                                           {"umask=", "needs a number"},     {"edge", "neither"},
                                           {"open", "a value for umask"},    {",inv", "neither"}};
    struct perf_event_attr attr;
    struct error error;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_false(pmu_encode(*state, SPAN("cpu"), span_of(cases[i][0]), &attr, &error));
        assert_non_null(strstr(error.message, cases[i][1]));
    }
    assert_false(pmu_encode(*state, SPAN("gpu"), SPAN("event=1"), &attr, &error));
}

static void lists_events_but_not_their_notes(void **state)
{
    CLEANUP(buffer_deinit) struct buffer names = {0};
    pmu_list(*state, &names);
    assert_string_equal(buffer_text(&names), "cpu/mem-loads/\ncpu/open/\n");
}

static void assert_report_has(const struct stat_report *report, void (*write)(const struct stat_report *, FILE *),
                              const char *wanted)
{
    char *text = NULL;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    write(report, stream);
    fclose(stream);
    if (!strstr(text, wanted))
        fail_msg("no %s in\n%s", wanted, text);
    free(text);
}

static void scales_shared_counters_before_taking_ratios(void **state)
{
    (void)state;
    CLEANUP(event_list_deinit) struct event_list list = {0};
    struct error error;
    assert_true(
        event_list_add(&list, "cpu-cycles,instructions,branches,branch-misses,cache-misses,instructions:u", &error));
    const struct counter_reading readings[] = {{1000000, 800, 200, 0}, {3000000, 800, 400, 0}, {5000, 800, 800, 0},
                                               {125, 800, 400, 0},     {0, 800, 0, 0},         {7, 800, 800, 0}};
    struct counter counters[COUNT_OF(readings)];
    for (size_t i = 0; i < COUNT_OF(readings); i++)
        counters[i] = (struct counter){.event = &list.events.items[i], .reading = readings[i]};
    struct stat_report report = {SPAN("a\"b"), 800, counters, COUNT_OF(counters)};

    assert_report_has(&report, stat_report_write_text, "4,000,000  cpu-cycles                25.0%\n");
    assert_report_has(&report, stat_report_write_text, "50.0%  1.50 instructions a cycle\n");
    assert_report_has(&report, stat_report_write_text, "5.00% of branches missed\n");
    assert_report_has(&report, stat_report_write_text, "not counted  cache-misses\n");
    assert_report_has(&report, stat_report_write_text, "instructions:u           100.0%\n");
    assert_report_has(&report, stat_report_write_json, "\"command\":\"a\\\"b\"");
    assert_report_has(&report, stat_report_write_json,
                      "\"total\":6000000,\"unscaled\":3000000,\"live\":0.5,\"user_only\":false,\"ipc\":1.5}");
}

static void fits_the_stack_copy_to_the_ring(void **state)
{
    (void)state;
    assert_int_equal(ring_size_stack_bytes(999, 4 << 20), PERF_RECORD_MAX_SIZE);
    assert_int_equal(ring_size_stack_bytes(999, 512 << 10), 16384);
    assert_int_equal(ring_size_stack_bytes(100000, 512 << 10), 8192);
    assert_int_equal(ring_size_for_rate(999, PERF_RECORD_MAX_SIZE, 2), 16 << 20);
    assert_int_equal(ring_size_for_rate(999, 0, 2), 512 << 10);
    /* However many CPUs there are, the default rate keeps its whole stacks. */
    assert_int_equal(ring_size_stack_bytes(999, ring_size_for_rate(999, PERF_RECORD_MAX_SIZE, 384)),
                     PERF_RECORD_MAX_SIZE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(encodes_the_terms_of_a_pmu),
        cmocka_unit_test(refuses_terms_that_do_not_fit),
        cmocka_unit_test(lists_events_but_not_their_notes),
        cmocka_unit_test(scales_shared_counters_before_taking_ratios),
        cmocka_unit_test(fits_the_stack_copy_to_the_ring),
    };
    return cmocka_run_group_tests(tests, make_pmu, remove_pmu);
}
