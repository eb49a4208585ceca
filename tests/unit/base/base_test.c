#include "tests/unit/seeded.h"

#include "formats/core/cursor.h"
#include "formats/core/map.h"
#include "formats/core/options.h"
#include "formats/core/text.h"

static void map_agrees_with_an_array(void **state)
{
    (void)state;
    enum {
        KEYS = 300
    };
    uint64_t truth[KEYS] = {0}, seed = 1, sum = 0;
    CLEANUP(map_deinit) struct map map = {0};
    for (int i = 0; i < 50000; i++) {
        uint64_t key = seeded_below(&seed, KEYS);
        truth[key] = seeded_below(&seed, 3) ? seeded_below(&seed, 1000) + 1 : 0;
        if (truth[key])
            *map_slot(&map, key) = truth[key];
        else
            map_remove(&map, key);
        key = seeded_below(&seed, KEYS);
        assert_int_equal(map_get(&map, key), truth[key]);
    }
    struct map_entry entry;
    for (size_t position = 0; map_next(&map, &position, &entry);)
        sum += entry.value;
    for (size_t key = 0; key < KEYS; key++)
        sum -= truth[key];
    assert_int_equal(sum, 0);
}

static void bytes_that_are_not_text_are_spelled_out(void **state)
{
    (void)state;
    CLEANUP(buffer_deinit) struct buffer out = {0};
    text_add_printable(&out, SPAN("a<\"\\é漢\x1b\xff\xc0\x80\xed\xa0\x80\xef\xbf\xbe\xc2\x9b\xe6"));
    assert_string_equal(buffer_text(&out),
                        "a<\"\\é漢\\x1b\\xff\\xc0\\x80\\xed\\xa0\\x80\\xef\\xbf\\xbe\\xc2\\x9b\\xe6");
    out.size = 0;
    text_add_json(&out, SPAN("\"\\é\n"));
    assert_string_equal(buffer_text(&out), "\"\\\"\\\\é\\\\x0a\"");
}

static void numbers_and_sizes_do_not_wrap(void **state)
{
    (void)state;
    uint64_t value;
    struct span text = SPAN("18446744073709551616");
    assert_false(span_take_decimal(&text, &value));
    text = SPAN("FFFFffffFFFFffffg");
    assert_true(span_take_hex(&text, &value) && value == UINT64_MAX && text.size == 1);
    struct cursor cursor = cursor_over(SPAN("12345678"));
    assert_int_equal(cursor_array(&cursor, (uint64_t)1 << 61, 8).size, 0);
    assert_true(cursor.failed);
    assert_int_equal(cursor_u8(&cursor), 0);
}

struct values {
    bool flag;
    uint64_t count;
    const char *name;
};

static const struct option_group group = {
    .size = sizeof(struct values),
    .specs =
        (const struct option_spec[]){
            {"flag", 'f', OPTION_FLAG, offsetof(struct values, flag), .help = ""},
            {"count", 'c', OPTION_INTEGER, offsetof(struct values, count), .help = "", .min = 1, .max = 9},
            {"name", 0, OPTION_TEXT, offsetof(struct values, name), .help = "", .alias = "title"},
            {0},
        },
};
static const struct command command = {.groups = (const struct option_group *const[]){&group, NULL}};

static void options_take_the_usual_forms(void **state)
{
    (void)state;
    char *words[] = {"tool", "a", "-fc7", "--title=x=y", "-", "--", "--flag"};
    struct error error;
    struct options *options = options_create(&command, COUNT_OF(words), words, &error);
    const struct values *values = options_values(options, &group);
    assert_true(values->flag && values->count == 7 && options_given(options, "name"));
    assert_string_equal(values->name, "x=y");
    size_t count;
    assert_string_equal(options_operands(options, &count)[2], "--flag");
    assert_int_equal(count, 3);
    options_destroy(options);
}

static void wrong_options_are_usage_errors(void **state)
{
    (void)state;
    char *wrong[] = {"--count=10", "--count=1.5", "--count=", "-c", "--flag=1", "--fla", "-x"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        struct error error;
        assert_null(options_create(&command, 2, (char *[]){"tool", wrong[i]}, &error));
        assert_int_equal(error.status, EXIT_USAGE);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(map_agrees_with_an_array),       cmocka_unit_test(bytes_that_are_not_text_are_spelled_out),
        cmocka_unit_test(numbers_and_sizes_do_not_wrap),  cmocka_unit_test(options_take_the_usual_forms),
        cmocka_unit_test(wrong_options_are_usage_errors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
