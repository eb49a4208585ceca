/* The readers that work in chunks, on generated text whose profile is built beside it, one sample at a time. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#include "formats/core/limits.h"
#include "formats/format.h"

enum {
    DEEPEST = 12,
};

enum layout {
    FOLDED,
    CHAINS,
    SOURCE_LINES,
    NO_HEADERS,
    NO_CHAINS,
    LAYOUTS,
};

static void add_frame_line(struct buffer *text, enum layout layout, const char *name, unsigned *seed)
{
    buffer_format(text, "%s%16x %s+0x%x (/opt/My Shop/lib)\n", layout == NO_CHAINS ? " " : "\t", rand_r(seed) % 4, name,
                  16);
    if (layout == SOURCE_LINES)
        buffer_format(text, "  cart.c:%d\n", rand_r(seed) % 3);
}

static void add_sample(struct buffer *text, struct profile *truth, enum layout layout, int variety, unsigned *seed)
{
    char names[DEEPEST + 1][32] = {"pool_7"};
    int depth = layout == NO_CHAINS ? 1 : 1 + rand_r(seed) % DEEPEST, first = layout == NO_HEADERS;
    unsigned weight = layout == NO_HEADERS ? 1 : 1 + (unsigned)rand_r(seed) % 5000;
    for (int i = 1; i <= depth; i++)
        snprintf(names[i], sizeof names[i], "cart::f%d", rand_r(seed) % (i < depth ? 3 : variety));
    stack_id stack = ROOT_STACK;
    for (int i = first; i <= depth; i++)
        stack = profile_add_stack(truth, stack, profile_add_named(truth, span_of(names[i]), FRAME_NATIVE));
    profile_add_weight(truth, stack, weight, 1);

    if (layout == FOLDED) {
        for (int i = 0; i <= depth; i++)
            buffer_format(text, "%s%s", names[i], i < depth ? ";" : " ");
        buffer_format(text, "%u\n", weight);
        return;
    }
    if (layout != NO_HEADERS)
        buffer_format(text, "%*s  4100   812.%06d: %10u cycles: ", layout == NO_CHAINS ? 16 : 0, "pool 7", depth,
                      weight);
    buffer_add(text, layout == NO_CHAINS ? SPAN("") : SPAN("\n"));
    for (int i = depth; i > 0; i--)
        add_frame_line(text, layout, names[i], seed);
    buffer_add(text, layout == NO_CHAINS ? SPAN("") : SPAN("\n"));
}

static struct profile *read_text(struct span text, struct read_options options, struct error *error)
{
    const struct format *format = NULL;
    struct input *input = input_open_memory("text", text);
    options.frames.without_lines = options.frames.without_addresses = true;
    struct profile *profile = format_read(input, &format, &options, error);
    input_close(input);
    return profile;
}

/* Down to the ids, since some writers follow them. */
static void assert_same_stacks(const struct profile *a, const struct profile *b)
{
    assert_int_equal(profile_stack_count(a), profile_stack_count(b));
    for (stack_id id = 0; id < profile_stack_count(a); id++) {
        struct stack left = profile_stack(a, id), right = profile_stack(b, id);
        assert_int_equal(left.parent, right.parent);
        assert_true(span_equal(profile_frame_name(a, left.frame), profile_frame_name(b, right.frame)));
        assert_int_equal(profile_weight(a, id), profile_weight(b, id));
    }
}

static void check_thread_counts(enum layout layout, size_t size, int variety, const unsigned *threads)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    struct profile *truth = profile_create(), *first = NULL;
    for (unsigned seed = layout; text.size < size;)
        add_sample(&text, truth, layout, variety, &seed);
    for (; *threads; threads++) {
        struct profile *read =
            read_text(buffer_span(&text), (struct read_options){.threads = *threads}, &(struct error){0});
        assert_non_null(read);
        assert_same_stacks(read, truth);
        if (!first) {
            first = read;
            continue;
        }
        assert_memory_equal(read->stacks.items, first->stacks.items, profile_stack_count(read) * sizeof(struct stack));
        profile_destroy(read);
    }
    profile_destroy(first);
    profile_destroy(truth);
}

static void every_thread_count_gives_the_truth(void **state)
{
    (void)state;
    for (enum layout layout = FOLDED; layout < LAYOUTS; layout++)
        check_thread_counts(layout, 3 << 20, 500, (const unsigned[]){1, 2, 7, 0});
}

static void skipped_lines_keep_their_numbers_across_chunks(void **state)
{
    (void)state;
    for (enum layout layout = FOLDED; layout <= CHAINS; layout++) {
        CLEANUP(buffer_deinit) struct buffer text = {0}, expected = {0};
        struct profile *truth = profile_create();
        size_t line = 1;
        for (unsigned seed = 1, part = 1; part <= 2; part++) {
            while (text.size < part << 20)
                add_sample(&text, truth, layout, 9, &seed);
            for (size_t i = 0; part == 1 && i < text.size; i++)
                line += text.data[i] == '\n';
            buffer_add(&text, SPAN("stray words\n"));
        }
        char said[256] = "";
        struct diagnostics diagnostics = {.tool = "fold", .stream = fmemopen(said, sizeof said, "w")};
        profile_destroy(read_text(buffer_span(&text), (struct read_options){.threads = 3, .diagnostics = &diagnostics},
                                  &(struct error){0}));
        fclose(diagnostics.stream);
        buffer_format(&expected, "line %zu: stray words", line);
        assert_non_null(strstr(said, "skipped 2 lines"));
        assert_non_null(strstr(said, buffer_text(&expected)));
        profile_destroy(truth);
    }
}

/* A cut at a line's end cannot be seen, so those are left out. */
static void a_cut_inside_a_line_leaves_whole_samples(void **state)
{
    (void)state;
    for (enum layout layout = CHAINS; layout < LAYOUTS; layout++) {
        CLEANUP(buffer_deinit) struct buffer text = {0};
        struct profile *truth = profile_create(), *scrap = profile_create();
        unsigned seed = 5;
        for (int i = 0; i < 5; i++)
            add_sample(&text, truth, layout, 9, &seed);
        size_t whole = text.size;
        add_sample(&text, scrap, layout, 9, &seed);
        for (size_t size = whole + 1; size < text.size; size++) {
            const char *line = (const char *)memrchr(text.data, '\n', size) + 1;
            if (text.data[size - 1] == '\n' || text.data[size] == '\n' || (layout == SOURCE_LINES && *line == ' '))
                continue;
            struct profile *read =
                read_text(span_head(buffer_span(&text), size), (struct read_options){.threads = 1}, &(struct error){0});
            assert_non_null(read);
            assert_same_stacks(read, truth);
            profile_destroy(read);
        }
        profile_destroy(truth);
        profile_destroy(scrap);
    }
}

static bool note_window(void *context, struct profile *profile, struct error *error)
{
    (void)error;
    buffer_format(context, "%ju:%ju/%ju ", (uintmax_t)profile->facts.window, (uintmax_t)profile_total_weight(profile),
                  (uintmax_t)profile->facts.counts[COUNT_SAMPLES]);
    return true;
}

static void each_window_has_its_own_weights_and_counts(void **state)
{
    (void)state;
    CLEANUP(buffer_deinit) struct buffer windows = {0};
    struct span text = SPAN("# flamepipe {\"window\":1,\"samples\":2}\na;b 20\n\n\n"
                            "# flamepipe {\"window\":2}\n\n"
                            "# flamepipe {\"window\":3,\"samples\":4}\na;b 10\na;c 30\n\n");
    profile_destroy(read_text(
        text, (struct read_options){.threads = 2, .sink = {.on_window = note_window, .window_context = &windows}},
        &(struct error){0}));
    assert_string_equal(buffer_text(&windows), "1:20/2 2:0/0 3:40/4 ");
}

static void the_depth_limit_is_named(void **state)
{
    (void)state;
    for (size_t depth = LIMIT_STACK_DEPTH; depth <= LIMIT_STACK_DEPTH + 1; depth++) {
        CLEANUP(buffer_deinit) struct buffer text = {0};
        buffer_add(&text, SPAN("a;b 1\n"));
        for (size_t i = 1; i < depth; i++)
            buffer_add(&text, SPAN("a;"));
        buffer_add(&text, SPAN("a 1\n"));
        struct error error = {0};
        struct profile *read = read_text(buffer_span(&text), (struct read_options){.threads = 2}, &error);
        assert_true(depth == LIMIT_STACK_DEPTH ? read != NULL : strstr(error.message, "1,000,000") != NULL);
        profile_destroy(read);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_thread_count_gives_the_truth),
        cmocka_unit_test(skipped_lines_keep_their_numbers_across_chunks),
        cmocka_unit_test(a_cut_inside_a_line_leaves_whole_samples),
        cmocka_unit_test(each_window_has_its_own_weights_and_counts),
        cmocka_unit_test(the_depth_limit_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
