/* The gate on simulated runs whose truth is known. The rates that it prints are those in docs/reference/gate.md. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "render/analysis/gate/gate.h"

enum {
    FUNCTIONS = 80,
    MODULES = 8, /* each function is called by one of these, and they by main */
    MOST_RUNS = 10,
    NOWHERE = -1,
    ANYWHERE = -2,
};

struct world {
    size_t runs[SIDES];
    double samples;
    double common_drift, own_drift; /* of a whole run, and of each function in it */
    double erratic_drift;           /* of every tenth function */
    int planted;                    /* the rank of the function that grows by 8% of the total, or 3% with pairing */
    bool normalize;
    enum pairing pairing; /* the two runs of a round share their common drift, but for a tenth of it */
};

struct rates {
    double alarms, named, coloured; /* percentages of the pairs */
};

/* Marsaglia's xorshift, with Vigna's multiplier. */
static double uniform(uint64_t *state)
{
    *state ^= *state >> 12;
    *state ^= *state << 25;
    *state ^= *state >> 27;
    return ((double)((*state * 0x2545f4914f6cdd1dU) >> 11) + 0.5) / 0x1p53;
}

static double normal(uint64_t *state)
{
    double radius = sqrt(-2 * log(uniform(state)));
    return radius * cos(2 * M_PI * uniform(state));
}

static uint64_t poisson(uint64_t *state, double mean)
{
    if (mean > 100)
        return (uint64_t)fmax(0, round(mean + sqrt(mean) * normal(state)));
    uint64_t count = 0;
    double floor = exp(-mean), product = uniform(state);
    for (; product > floor; count++)
        product *= uniform(state);
    return count;
}

static frame_id numbered(struct profile *profile, const char *stem, int number)
{
    char name[32];
    snprintf(name, sizeof name, "%s%d", stem, number);
    return profile_add_named(profile, span_of(name), FRAME_NATIVE);
}

/* Shares follow Zipf's law, so the first function has a fifth of the time. */
static struct profile *simulate_run(const struct world *world, int planted, double speed, uint64_t *state)
{
    double harmonic = 0, growth = world->pairing ? 0.03 : 0.08;
    for (int rank = 0; rank < FUNCTIONS; rank++)
        harmonic += 1.0 / (rank + 1);
    struct profile *profile = profile_create();
    stack_id top = profile_add_stack(profile, ROOT_STACK, profile_add_named(profile, SPAN("main"), FRAME_NATIVE));
    for (int rank = 0; rank < FUNCTIONS; rank++) {
        double share = 1 / harmonic / (rank + 1) + (rank == planted ? growth : 0);
        double drift = hypot(world->own_drift, rank % 10 == 2 ? world->erratic_drift : 0);
        uint64_t count = poisson(state, world->samples * share * speed * exp(drift * normal(state)));
        frame_id path[] = {numbered(profile, "module", rank % MODULES), numbered(profile, "f", rank)};
        profile_add_weight(profile, profile_add_path(profile, top, path, COUNT_OF(path)), count, 0);
    }
    return profile;
}

static struct comparison *simulate_pair(const struct world *world, int planted, uint64_t *state)
{
    struct profile *profiles[2 * MOST_RUNS];
    double amounts[2 * MOST_RUNS], speeds[2 * MOST_RUNS];
    size_t count = world->runs[SIDE_BEFORE] + world->runs[SIDE_AFTER];
    for (size_t run = 0; run < count; run++) {
        bool is_after = run >= world->runs[SIDE_BEFORE];
        double drift = world->common_drift * normal(state);
        speeds[run] = world->pairing && is_after ? speeds[run - count / 2] * exp(drift / 10) : exp(drift);
        profiles[run] = simulate_run(world, is_after ? planted : NOWHERE, speeds[run], state);
        amounts[run] = 1;
    }
    struct comparison_options options = *(const struct comparison_options *)comparison_group.defaults;
    options.normalize = world->normalize;
    struct error error;
    struct comparison *comparison = comparison_create(
        &(struct comparison_runs){profiles, amounts, {world->runs[0], world->runs[1]}, 1, world->pairing}, &options,
        &error);
    assert_non_null(comparison);
    for (size_t run = 0; run < count; run++)
        profile_destroy(profiles[run]);
    return comparison;
}

static bool has_colour(const struct comparison *comparison)
{
    for (stack_id id = 0; id < profile_stack_count(comparison->profile); id++)
        if (comparison_of_stack(comparison, id, MEASURE_TOTAL).beyond_noise)
            return true;
    return false;
}

/* The gate's limit is 0, the hardest case for false alarms. */
static struct rates measure(const char *title, struct world world)
{
    const char *wanted = getenv("NOISE_PAIRS");
    long pairs = wanted ? strtol(wanted, NULL, 10) : 300;
    struct error error;
    struct gate *gate = gate_create(&(struct gate_options){.fail_over = 0}, &error);
    struct rates rates = {0};
    uint64_t state = 0x9e3779b97f4a7c15U;
    for (long pair = 0; pair < pairs; pair++) {
        int planted = world.planted == ANYWHERE ? (int)(pair % FUNCTIONS) : world.planted;
        struct comparison *comparison = simulate_pair(&world, planted, &state);
        struct verdict verdict = {0};
        gate_judge_comparison(gate, comparison, &verdict);
        char name[32];
        snprintf(name, sizeof name, "f%d", planted);
        const char *first = verdict.fails ? verdict.findings.items[0].function : NULL;
        rates.alarms += 100.0 * verdict.fails / (double)pairs;
        rates.named += 100.0 * (first && strcmp(first, name) == 0) / (double)pairs;
        rates.coloured += 100.0 * has_colour(comparison) / (double)pairs;
        verdict_deinit(&verdict);
        comparison_destroy(comparison);
    }
    gate_destroy(gate);
    print_message("%-28s %2zu+%-2zu runs: alarm %6.2f%%, named %6.2f%%, any colour %6.2f%%\n", title, world.runs[0],
                  world.runs[1], rates.alarms, rates.named, rates.coloured);
    return rates;
}

static const struct {
    const char *title;
    double common, own;
} drifts[] = {{"5% drift of whole runs", 0.05, 0}, {"5% drift of each function", 0, 0.05}, {"both", 0.05, 0.05}};

static struct world world_of(size_t runs, size_t drift, int planted)
{
    return (struct world){{runs, runs}, 3000, drifts[drift].common, drifts[drift].own, .planted = planted};
}

static void identical_pairs_raise_no_alarm(void **unused)
{
    (void)unused;
    for (size_t drift = 0; drift < COUNT_OF(drifts); drift++) {
        for (size_t runs = 1; runs <= 5; runs += 4) {
            struct rates rates = measure(drifts[drift].title, world_of(runs, drift, NOWHERE));
            assert_true(rates.alarms <= 2);
            assert_true(rates.coloured <= 5);
        }
    }
}

static void a_growth_of_eight_percent_is_named(void **unused)
{
    (void)unused;
    for (size_t drift = 0; drift < COUNT_OF(drifts); drift++) {
        assert_true(measure(drifts[drift].title, world_of(1, drift, ANYWHERE)).named >= 90);
        assert_true(measure(drifts[drift].title, world_of(5, drift, ANYWHERE)).named >= 98);
    }
}

/* Drift scales with a function's size, so the largest hides a change best. */
static void several_runs_find_a_growth_in_the_largest_function(void **unused)
{
    (void)unused;
    for (size_t drift = 0; drift < COUNT_OF(drifts); drift += 2) {
        double one = measure("in the largest function", world_of(1, drift, 0)).named;
        double five = measure("in the largest function", world_of(5, drift, 0)).named;
        assert_true(one >= 35 && five >= 80);
    }
}

static void harder_worlds_raise_no_alarm_either(void **unused)
{
    (void)unused;
    static const struct {
        const char *title;
        struct world world;
    } cases[] = {
        {"two runs a side", {{2, 2}, 3000, 0.05, 0.05, 0, .planted = NOWHERE}},
        {"many runs before", {{10, 1}, 3000, 0.05, 0.05, 0, .planted = NOWHERE}},
        {"many runs after", {{1, 10}, 3000, 0.05, 0.05, 0, .planted = NOWHERE}},
        {"100 samples", {{1, 1}, 100, 0.05, 0.05, 0, .planted = NOWHERE}},
        {"100 samples, uneven sides", {{10, 1}, 100, 0.05, 0.05, 0, .planted = NOWHERE}},
        {"300,000 samples", {{1, 1}, 300000, 0.05, 0.03, 0, .planted = NOWHERE}},
        {"15% drift, measured", {{5, 5}, 3000, 0.15, 0.05, 0, .planted = NOWHERE}},
        {"erratic functions", {{5, 5}, 3000, 0.05, 0.02, 0.4, .planted = NOWHERE}},
        {"shares, 30% drift", {{1, 1}, 3000, 0.3, 0.05, 0, NOWHERE, .normalize = true}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_true(measure(cases[i].title, cases[i].world).alarms <= 2);
}

static void paired_rounds_find_three_percent_under_heavy_drift(void **unused)
{
    (void)unused;
    struct world world = {{10, 10}, 3000, 0.15, 0.02, .planted = NOWHERE, .pairing = PAIRING_TOGETHER};
    assert_true(measure("paired, 15% drift", world).alarms <= 2);
    world.planted = ANYWHERE;
    assert_true(measure("paired, 15% drift", world).named >= 95);
    world = (struct world){{4, 4}, 3000, 0.15, 0.02, 0.4, NOWHERE, .pairing = PAIRING_TOGETHER};
    assert_true(measure("paired, erratic functions", world).alarms <= 2);
}

static void a_parent_that_grows_from_32_to_40_percent_is_coloured(void **unused)
{
    (void)unused;
    static const uint64_t weights[SIDES][3] = {{480, 480, 2040}, {600, 600, 1800}};
    struct profile *profiles[SIDES];
    for (enum side side = 0; side < SIDES; side++) {
        struct profile *profile = profiles[side] = profile_create();
        stack_id parent = profile_add_stack(profile, ROOT_STACK, numbered(profile, "parent", 0));
        for (int i = 0; i < 3; i++)
            profile_add_weight(profile,
                               profile_add_stack(profile, i < 2 ? parent : ROOT_STACK, numbered(profile, "f", i)),
                               weights[side][i], 0);
    }
    struct error error;
    struct comparison *comparison =
        comparison_create(&(struct comparison_runs){profiles, (double[]){1, 1}, {1, 1}, .comparisons = 1},
                          comparison_group.defaults, &error);
    assert_non_null(comparison);
    struct change change = comparison_of_stack(comparison, 1, MEASURE_TOTAL);
    assert_true(change.before == 960 && change.after == 1200 && change.beyond_noise);
    assert_false(comparison_of_stack(comparison, 1, MEASURE_SELF).beyond_noise);
    comparison_destroy(comparison);
    profile_destroy(profiles[SIDE_BEFORE]);
    profile_destroy(profiles[SIDE_AFTER]);
}

/* Against printed tables. */
static void bounds_match_the_distributions(void **unused)
{
    (void)unused;
    assert_true(fabs(noise_normal_bound(0.05) - 1.960) < 0.002);
    assert_true(fabs(noise_normal_bound(1e-6) - 4.892) < 0.002);
    static const double table[][3] = {{0.001, 5, 6.869}, {0.002, 12, 3.930}, {0.01, 30, 2.750}, {0.0001, 10, 6.211}};
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        double ratio = noise_student_bound(table[i][0], table[i][1]) / table[i][2];
        assert_true(ratio > 0.998 && ratio < 1.02);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bounds_match_the_distributions),
        cmocka_unit_test(a_parent_that_grows_from_32_to_40_percent_is_coloured),
        cmocka_unit_test(identical_pairs_raise_no_alarm),
        cmocka_unit_test(a_growth_of_eight_percent_is_named),
        cmocka_unit_test(several_runs_find_a_growth_in_the_largest_function),
        cmocka_unit_test(paired_rounds_find_three_percent_under_heavy_drift),
        cmocka_unit_test(harder_worlds_raise_no_alarm_either),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
