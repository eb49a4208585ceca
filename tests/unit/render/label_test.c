#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "formats/core/input.h"
#include "formats/core/text.h"
#include "render/views/picture/label.h"

static const struct font_metrics columns = {.letter = 1};

/* The table counts the ellipsis as one letter, and the metrics as a wide one. */
static double room_for(uint64_t letters, struct span expected)
{
    return (double)letters + (span_ends_with(expected, SPAN("…")) ? font_metrics_measure(&columns, SPAN("…")) - 1 : 0);
}

static void shortens_as_the_table_says(void **state)
{
    (void)state;
    struct error error;
    struct input *input = input_open("tests/data/pictures/labels.tsv", NULL, &error);
    assert_non_null(input);
    size_t cases = 0;
    for (struct span line, name = {0}; input_line(input, &line);) {
        uint64_t letters;
        if (!span_take_decimal(&line, &letters))
            continue;
        assert_true(span_take(&line, SPAN("\t")) && span_take_field(&line, '\t', &name));
        CLEANUP(buffer_deinit) struct buffer label = {0};
        label_add(&label, &columns, name, room_for(letters, line));
        if (!span_equal(buffer_span(&label), line))
            fail_msg("%.*s in %d gave '%s'", SPAN_ARGS(name), (int)letters, buffer_text(&label));
        cases++;
    }
    input_close(input);
    assert_true(cases > 20);
}

static void any_name_fits_and_stays_valid(void **state)
{
    (void)state;
    static const char *const pieces[] = {"<",        ">", "::", "(", ")",  "{",  "}",
                                         "operator", ".", "/",  " ", "ab", "漢", "-"};
    const struct font_metrics metrics = {.letter = 7, .proportional = true};
    uint32_t seed = 1;
    for (int round = 0; round < 20000; round++) {
        CLEANUP(buffer_deinit) struct buffer name = {0};
        CLEANUP(buffer_deinit) struct buffer label = {0};
        CLEANUP(buffer_deinit) struct buffer printable = {0};
        for (int i = 0; i < round % 16; i++) {
            seed = seed * 1664525 + 1013904223;
            buffer_add(&name, span_of(pieces[(seed >> 16) % COUNT_OF(pieces)]));
        }
        double room = seed >> 25;
        label_add(&label, &metrics, buffer_span(&name), room);
        assert_true(font_metrics_measure(&metrics, buffer_span(&label)) <= room + 1e-3);
        text_add_printable(&printable, buffer_span(&label));
        assert_string_equal(buffer_text(&printable), buffer_text(&label));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shortens_as_the_table_says),
        cmocka_unit_test(any_name_fits_and_stays_valid),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
