#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "formats/codecs/folded/stack_text.h"
#include "formats/codecs/two_counts/two_counts.h"

static struct profile *run_of(const char *stack, uint64_t weight)
{
    struct profile *profile = profile_create();
    CLEANUP(stack_parser_deinit) struct stack_parser parser = {.profile = profile};
    profile_add_weight(profile, stack_parser_add(&parser, span_of(stack)), weight, 0);
    profile->facts = (struct profile_facts){.has_header = true, .ended = "exit 0", .counts[COUNT_CPU] = weight};
    return profile;
}

static char *text_of(const struct runs *runs)
{
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    two_counts_write_runs(runs, stream);
    fclose(stream);
    return text;
}

static bool read_back(struct span text, struct runs *runs)
{
    struct input *input = input_open_memory("text", text);
    bool done = two_counts_read(input, runs, NULL, &(struct error){0});
    input_close(input);
    return done;
}

static void rounds_come_back_whole_or_not_at_all(void **state)
{
    (void)state;
    CLEANUP(runs_deinit) struct runs runs = {.pairing = PAIRING_IN_TURN}, read = {0};
    ARRAY_PUSH(&runs.sides[SIDE_BEFORE], run_of("main;f{1} (a.c:3)", 10));
    ARRAY_PUSH(&runs.sides[SIDE_BEFORE], run_of("main;f{1} (a.c:4)", 20));
    ARRAY_PUSH(&runs.sides[SIDE_AFTER], run_of("main;f{1} (a.c:4)", 300));
    ARRAY_PUSH(&runs.sides[SIDE_AFTER], run_of("main;g_[k]", 4000));
    char *text = text_of(&runs);
    assert_non_null(strstr(text, "\n# flamepipe-rounds main;f{1} (a.c:4) {\"before\":[0,20],\"after\":[300,0]}\n"));
    assert_true(span_ends_with(span_of(text), SPAN("}\nmain;f{1} 30 300\nmain;g_[k] 0 4000\n")));
    assert_true(read_back(span_of(text), &read));
    assert_int_equal(read.sides[SIDE_AFTER].items[1]->facts.counts[COUNT_CPU], 4000);
    char *again = text_of(&read);
    assert_string_equal(again, text);
    for (size_t size = 0; size + 1 < strlen(text); size++) {
        CLEANUP(runs_deinit) struct runs cut = {0};
        assert_false(read_back((struct span){text, size}, &cut));
    }
    free(again);
    free(text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(rounds_come_back_whole_or_not_at_all)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
