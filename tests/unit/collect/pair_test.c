#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collect/run/pair/counter.h"
#include "collect/run/pair/schedule.h"
#include "collect/system/clock.h"

/* Each side takes `run_ms`, and the program is in turn slower and faster by `jitter_percent`. */
static uint64_t count_rounds(struct schedule schedule, uint64_t run_ms, uint64_t jitter_percent)
{
    uint64_t run = run_ms * NS_PER_MS, jitter = run * jitter_percent / 100;
    while (schedule_wants_more(&schedule))
        schedule_add_round(&schedule, (uint64_t[]){run, schedule.rounds % 2 ? run - jitter : run + jitter}, 2 * run);
    return schedule.rounds;
}

static void takes_as_many_rounds_as_it_needs_within_the_time(void **state)
{
    (void)state;
    const struct schedule minute = {.time_ns = 60 * NS_PER_SECOND};
    assert_int_equal(count_rounds(minute, 1000, 0), 10); /* steady */
    assert_int_equal(count_rounds(minute, 250, 0), 40);  /* steady, but short of samples until then */
    assert_int_equal(count_rounds(minute, 500, 1), 46);  /* 1% / sqrt(45) is just below 0.15% */
    assert_int_equal(count_rounds(minute, 1300, 5), 22); /* a 23rd would fit, but not a 24th */
    assert_int_equal(count_rounds(minute, 100000, 5), SCHEDULE_FEWEST_ROUNDS);
    assert_int_equal(count_rounds(minute, 1, 5), SCHEDULE_MOST_ROUNDS);
    assert_int_equal(count_rounds((struct schedule){.rounds_asked = 3}, 100000, 5), 3);
}

/* Few test machines count instructions, so page faults stand in for them. */
static uint64_t count_faults(const char *script)
{
    int gate[2];
    assert_int_equal(pipe(gate), 0);
    pid_t child = fork();
    if (child == 0) {
        char go;
        if (read(gate[0], &go, 1) == 1)
            execlp("sh", "sh", "-c", script, NULL);
        _exit(1);
    }
    int counter = counter_open(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, child), status;
    assert_int_equal(write(gate[1], "", 1), 1);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    close(gate[0]);
    close(gate[1]);
    return counter_finish(counter);
}

static bool perf_event_is_allowed(void)
{
    struct perf_event_attr attr = {.size = sizeof attr, .type = PERF_TYPE_SOFTWARE, .exclude_kernel = 1};
    return close((int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0)) == 0;
}

static void counts_over_a_program_and_its_children(void **state)
{
    (void)state;
    assert_int_equal(counter_finish(-1), 0);
    if (!perf_event_is_allowed())
        skip();
    uint64_t alone = count_faults(":");
    assert_true(alone > 0);
    assert_true(count_faults("for i in 1 2 3 4 5 6 7 8; do sh -c :; done") > 5 * alone);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(takes_as_many_rounds_as_it_needs_within_the_time),
        cmocka_unit_test(counts_over_a_program_and_its_children),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
