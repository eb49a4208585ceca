#include "tests/unit/seeded.h"

#include <stdlib.h>

#include "formats/codecs/folded/frame_text.h"
#include "formats/codecs/folded/writer.h"
#include "formats/model/amount.h"
#include "formats/model/transform.h"

enum {
    LINES = 300
};

struct line {
    char stack[64];
    uint64_t weight;
};

static char *written(const struct profile *profile)
{
    char *text;
    size_t size;
    struct error error;
    FILE *stream = open_memstream(&text, &size);
    assert_true(folded_write(profile, stream, NULL, &error));
    fclose(stream);
    return text;
}

static int compare_lines(const void *a, const void *b)
{
    return strcmp(((const struct line *)a)->stack, ((const struct line *)b)->stack);
}

/* Names that are prefixes of each other, with bytes on both sides of ';', and two frames that are spelled alike. */
static void add_random_line(struct profile *profile, struct line *line, uint64_t *seed)
{
    static const char *const names[] = {"f", "f.cold", "f g", "fa", "\xc3\xa9", "f_[k]"};
    stack_id stack = ROOT_STACK;
    for (uint64_t depth = seeded_below(seed, 4) + 1; depth; depth--) {
        const char *name = names[seeded_below(seed, COUNT_OF(names))];
        frame_id frame = seeded_below(seed, 2) ? frame_text_parse(profile, span_of(name))
                                               : profile_add_named(profile, span_of(name), FRAME_NATIVE);
        stack = profile_add_stack(profile, stack, frame);
        sprintf(strchr(line->stack, '\0'), "%s%s", name, depth > 1 ? ";" : "");
    }
    line->weight = seeded_below(seed, 9) + 1;
    profile_add_weight(profile, stack, line->weight, 1);
}

static void merged_profiles_are_written_as_their_sorted_lines(void **state)
{
    (void)state;
    for (uint64_t round = 1; round <= 30; round++) {
        struct profile *parts[] = {profile_create(), profile_create()};
        struct line lines[LINES] = {0};
        uint64_t seed = round;
        for (size_t i = 0; i < LINES; i++)
            add_random_line(parts[i % 2], &lines[i], &seed);
        qsort(lines, LINES, sizeof *lines, compare_lines);
        CLEANUP(buffer_deinit) struct buffer truth = {0};
        for (size_t i = 0; i < LINES; i++)
            if (i + 1 < LINES && compare_lines(&lines[i], &lines[i + 1]) == 0)
                lines[i + 1].weight += lines[i].weight;
            else
                buffer_format(&truth, "%s %ju\n", lines[i].stack, (uintmax_t)lines[i].weight);
        struct error error;
        assert_true(profile_merge(parts[0], parts[1], &error));
        char *text = written(parts[0]);
        assert_string_equal(text, buffer_text(&truth));
        free(text);
        profile_destroy(parts[0]);
        profile_destroy(parts[1]);
    }
}

static void any_frame_text_survives_parsing(void **state)
{
    (void)state;
    static const char *const pieces[] = {"f",   " (", ")", ":",    "0",    "12", " @",
                                         "+0x", "a",  "/", "_[k]", "_[i]", "(",  " "};
    struct profile *profile = profile_create();
    CLEANUP(buffer_deinit) struct buffer text = {0};
    CLEANUP(buffer_deinit) struct buffer back = {0};
    for (uint64_t seed = 1, i = 0; i < 200000; i++) {
        text.size = back.size = 0;
        for (uint64_t count = seeded_below(&seed, 9) + 1; count; count--)
            buffer_add(&text, span_of(pieces[seeded_below(&seed, COUNT_OF(pieces))]));
        frame_text_add(&back, profile, frame_text_parse(profile, buffer_span(&text)));
        assert_string_equal(buffer_text(&back), buffer_text(&text));
    }
    const struct frame *frame =
        profile_frame(profile, frame_text_parse(profile, SPAN("f (x) (a (1)/b.c:12) @lib.so+0x1f_[i]")));
    assert_string_equal(profile_string(profile, frame->name).data, "f (x)");
    assert_string_equal(profile_string(profile, frame->file).data, "a (1)/b.c");
    assert_true(frame->line == 12 && frame->address == 0x1f && frame->kind == FRAME_INLINED);
    profile_destroy(profile);
}

static void fractions_are_exact_and_overflow_is_an_error(void **state)
{
    (void)state;
    struct profile *profile = profile_create();
    stack_id stack = profile_add_stack(profile, ROOT_STACK, profile_add_named(profile, SPAN("f"), FRAME_NATIVE));
    profile_add_weight(profile, stack, 3, 0);
    profile_add_fraction(profile, stack, 1, 1, 0);
    profile_add_fraction(profile, stack, 20050, 5, 0);
    char *text = written(profile);
    assert_string_equal(text, "f 3.3005\n");
    free(text);
    struct error error;
    profile_add_fraction(profile, stack, UINT64_MAX / 100, 0, 0);
    assert_false(profile_check(profile, &error));
    assert_non_null(strstr(error.message, "64 bits"));
    profile_destroy(profile);
}

static void amounts_have_real_units(void **state)
{
    (void)state;
    static const struct {
        double amount;
        const char *unit, *text;
    } cases[] = {
        {1220661953, UNIT_NANOSECONDS, "1.22 s"},
        {999700000, UNIT_NANOSECONDS, "1.00 s"},
        {-34e6, UNIT_NANOSECONDS, "-34.0 ms"},
        {7, UNIT_NANOSECONDS, "7 ns"},
        {3670016, UNIT_BYTES, "3.50 MiB"},
        {1998, "", "1,998 samples"},
        {1, UNIT_SAMPLES, "1 sample"},
        {1234.5, UNIT_COUNT, "1,234.5 cycles"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        CLEANUP(buffer_deinit) struct buffer out = {0};
        amount_add(&out, cases[i].amount, cases[i].unit, "cycles");
        assert_string_equal(buffer_text(&out), cases[i].text);
    }
}

static void event_names_match_without_modifiers(void **state)
{
    (void)state;
    static const char *const cycles[] = {"cycles",           "cycles:ppp",           "cycles:uP",
                                         "cpu_core/cycles/", "cpu_core/cycles:ppp/", "cpu/cycles,period=9/u",
                                         "cycles/period=9/"};
    for (size_t i = 0; i < COUNT_OF(cycles); i++)
        assert_true(metric_event_matches(span_of(cycles[i]), SPAN("cycles")));
    assert_false(metric_event_matches(SPAN("ref-cycles"), SPAN("cycles")));
    assert_false(metric_event_matches(SPAN("cycles:u"), SPAN("cycles:k")));
    assert_false(metric_event_matches(SPAN("sched:sched_switch"), SPAN("sched")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(merged_profiles_are_written_as_their_sorted_lines),
        cmocka_unit_test(any_frame_text_survives_parsing),
        cmocka_unit_test(fractions_are_exact_and_overflow_is_an_error),
        cmocka_unit_test(amounts_have_real_units),
        cmocka_unit_test(event_names_match_without_modifiers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
