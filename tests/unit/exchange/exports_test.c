/* Seeded properties of the exports: whatever the stacks, reading one back gives the same weights. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "formats/codecs/folded/writer.h"
#include "formats/core/buffer.h"
#include "formats/format.h"

enum {
    ROUNDS = 150,
    FUNCTIONS = 7,
};

static unsigned below(unsigned short seed[3], unsigned bound)
{
    return (unsigned)nrand48(seed) % bound;
}

/* Few names, so that recursion of every kind is common. */
static struct profile *random_profile(unsigned round)
{
    unsigned short seed[3] = {(unsigned short)round, 7, 11};
    struct profile *profile = profile_create();
    unsigned decimals = round % 3 ? 0 : 3;
    for (unsigned stacks = 1 + below(seed, 40); stacks; stacks--) {
        stack_id stack = ROOT_STACK;
        for (unsigned depth = 1 + below(seed, 12); depth; depth--) {
            char name = (char)('a' + below(seed, FUNCTIONS));
            struct frame frame = {.name = profile_add_string(profile, (struct span){&name, 1})};
            frame.file = profile_add_string(profile, SPAN("file.c"));
            frame.line = 1 + below(seed, 3);
            frame.kind = stack != ROOT_STACK && below(seed, 4) == 0 ? FRAME_INLINED : FRAME_NATIVE;
            stack = profile_add_stack(profile, stack, profile_add_frame(profile, &frame));
        }
        profile_add_fraction(profile, stack, (uint64_t)(1 + below(seed, 1000)) << below(seed, 40), decimals, 0);
    }
    return profile;
}

static struct buffer written(bool (*write)(const struct profile *, FILE *, const struct diagnostics *, struct error *),
                             const struct profile *profile)
{
    struct buffer bytes = {0};
    struct error error;
    FILE *stream = open_memstream(&bytes.data, &bytes.size);
    assert_true(write(profile, stream, NULL, &error));
    assert_int_equal(fclose(stream), 0);
    return bytes;
}

static struct profile *through(const char *name, const struct profile *profile)
{
    struct buffer bytes = written(format_named(name)->write, profile);
    struct input *input = input_open_memory(name, buffer_span(&bytes));
    const struct format *detected = NULL;
    struct error error;
    struct profile *back = format_read(input, &detected, &(struct read_options){.threads = 1}, &error);
    assert_string_equal(back ? detected->name : error.message, name);
    input_close(input);
    free(bytes.data);
    return back;
}

static void stacks_survive(void **state)
{
    for (unsigned round = 0; round < ROUNDS; round++) {
        struct profile *profile = random_profile(round), *back = through(*state, profile);
        back->facts.has_header = false;
        struct buffer want = written(folded_write, profile), got = written(folded_write, back);
        assert_string_equal(got.data, want.data);
        free(want.data);
        free(got.data);
        profile_destroy(profile);
        profile_destroy(back);
    }
}

/* In thousandths, by function and line. */
static void sum_own_weights(const struct profile *profile, uint64_t sums[FUNCTIONS][4])
{
    for (stack_id id = 1; id < profile_stack_count(profile); id++) {
        frame_id frame = profile_stack(profile, id).frame;
        uint64_t weight = profile_weight(profile, id);
        for (unsigned decimals = profile_decimals(profile); decimals < 3; decimals++)
            weight *= 10;
        sums[profile_frame_name(profile, frame).data[0] - 'a'][profile_frame(profile, frame)->line] += weight;
    }
}

static void own_weights_survive_callgrind(void **state)
{
    (void)state;
    for (unsigned round = 0; round < ROUNDS; round++) {
        struct profile *profile = random_profile(round), *back = through("callgrind", profile);
        uint64_t want[FUNCTIONS][4] = {0}, got[FUNCTIONS][4] = {0};
        sum_own_weights(profile, want);
        sum_own_weights(back, got);
        assert_memory_equal(got, want, sizeof want);
        profile_destroy(profile);
        profile_destroy(back);
    }
}

static void rounded_nanoseconds_keep_their_total(void **state)
{
    for (unsigned round = 0; round < ROUNDS; round += 3) {
        struct profile *profile = random_profile(round);
        facts_set_event(&profile->facts, SPAN("cpu-clock"), SPAN(UNIT_NANOSECONDS));
        struct profile *back = through(*state, profile);
        uint64_t scale = 1;
        for (unsigned i = 0; i < profile_decimals(profile); i++)
            scale *= 10;
        assert_int_equal(profile_decimals(back), 0);
        assert_int_equal(profile_total_weight(back), (profile_total_weight(profile) + scale / 2) / scale);
        profile_destroy(profile);
        profile_destroy(back);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(stacks_survive, "pprof"),
        cmocka_unit_test_prestate(stacks_survive, "speedscope"),
        cmocka_unit_test(own_weights_survive_callgrind),
        cmocka_unit_test_prestate(rounded_nanoseconds_keep_their_total, "pprof"),
        cmocka_unit_test_prestate(rounded_nanoseconds_keep_their_total, "callgrind"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
