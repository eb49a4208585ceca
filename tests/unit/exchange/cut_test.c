/* A file cut at any byte gives an error, all its weight, or less with a warning. Runs from the top of the tree. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "formats/core/buffer.h"
#include "formats/format.h"

struct outcome {
    bool read, warned;
    double total;
};

static struct buffer contents_of(const char *name)
{
    CLEANUP(buffer_deinit) struct buffer path = {0};
    buffer_format(&path, "tests/data/exchange/%s", name);
    FILE *file = fopen(buffer_text(&path), "rb");
    assert_non_null(file);
    struct buffer bytes = {0};
    for (size_t size; (size = fread(buffer_reserve(&bytes, BUFSIZ), 1, BUFSIZ, file));)
        bytes.size += size;
    fclose(file);
    return bytes;
}

static struct outcome read_bytes(struct span bytes, const struct format **format)
{
    char *messages = NULL, *copy = memory_copy(bytes.data, bytes.size);
    size_t size;
    struct diagnostics diagnostics = {.tool = "test", .stream = open_memstream(&messages, &size)};
    struct input *input = input_open_memory("cut", (struct span){copy, bytes.size});
    struct error error = {0};
    struct read_options options = {.threads = 1, .diagnostics = &diagnostics};
    struct profile *profile = format_read(input, format, &options, &error);
    fclose(diagnostics.stream);
    struct outcome outcome = {.read = profile != NULL, .warned = strstr(messages, "warning") != NULL};
    if (profile)
        outcome.total = profile_amount(profile, profile_total_weight(profile));
    else
        assert_true(error.status == EXIT_BAD_INPUT && strlen(error.message) > strlen("cut: "));
    profile_destroy(profile);
    input_close(input);
    free(messages);
    free(copy);
    return outcome;
}

static void cut_anywhere(void **state)
{
    CLEANUP(buffer_deinit) struct buffer bytes = contents_of(*state);
    const struct format *format = NULL;
    struct outcome whole = read_bytes(buffer_span(&bytes), &format);
    assert_true(whole.read && !whole.warned);
    for (size_t size = 0; size < bytes.size; size++) {
        struct outcome cut = read_bytes(span_head(buffer_span(&bytes), size), &format);
        if (cut.read && cut.total != whole.total && !(cut.total < whole.total && cut.warned))
            fail_msg("cut at %zu, it weighs %g of %g", size, cut.total, whole.total);
    }
}

#define CUT(file) ((struct CMUnitTest){.name = (file), .test_func = cut_anywhere, .initial_state = (file)})

int main(void)
{
    const struct CMUnitTest tests[] = {
        CUT("cpu64.prof"),
        CUT("cpu32.prof"),
        CUT("tcmalloc.heap"),
        CUT("two-types.pb"),
        CUT("export-1.pprof"),
        CUT("valgrind.callgrind"),
        CUT("export-1.callgrind"),
        CUT("sampled.speedscope.json"),
        CUT("evented.speedscope.json"),
        CUT("new.cpuprofile"),
        CUT("old.cpuprofile"),
        CUT("time-profile.xml"),
        CUT("calls.pstats"),
        CUT("../text/cases/massif-peak-and-threshold/input"),
        CUT("../text/cases/macos-sample-threads-and-unknown-frames/input"),
        CUT("../pictures/version-1.svg"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
