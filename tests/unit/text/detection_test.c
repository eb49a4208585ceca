/* Detection says yes only on evidence. Runs from the top of the tree.
 *
 * With folders as arguments, it is a tool for detection.bats instead: it prints each file in them that is read as a
 * profile without a warning, and then how many files it has tried. */
#include <ftw.h>
#include <glob.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

#include <cmocka.h>

#include "formats/foreign.h"
#include "formats/format.h"

enum {
    OPEN_FOLDERS = 16,
    PREFIX_BYTES = 64 << 10,
};

static size_t files_tried;

static int try_file(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)place;
    struct error error;
    struct input *input = kind == FTW_F && S_ISREG(status->st_mode) ? input_open(path, NULL, &error) : NULL;
    if (!input)
        return 0;
    /* A long file is judged by its start, as a short one is. Going on to its end would only cost time. */
    struct span start = span_head(input_peek(input, PREFIX_BYTES), PREFIX_BYTES);
    if (start.size && !memchr(start.data, 0, start.size)) {
        char *messages = NULL;
        size_t size;
        struct diagnostics diagnostics = {.tool = "test", .stream = open_memstream(&messages, &size)};
        struct input *text = input_open_memory(path, start);
        const struct format *format = NULL;
        struct profile *profile =
            format_read(text, &format, &(struct read_options){.threads = 1, .diagnostics = &diagnostics}, &error);
        fclose(diagnostics.stream);
        if (profile && !strstr(messages, "warning"))
            printf("%s as %s\n", path, format->name);
        files_tried++;
        profile_destroy(profile);
        input_close(text);
        free(messages);
    }
    input_close(input);
    return 0;
}

static void check_claims(const char *path)
{
    struct error error;
    struct input *input = input_open(path, NULL, &error);
    assert_non_null(input);
    struct span bytes;
    assert_true(input_whole(input, &bytes, &error));
    CLEANUP(buffer_deinit) struct buffer claims = {0};
    size_t count = 0;
    for (const struct format *const *row = format_table(); *row; row++) {
        if ((*row)->probe && (*row)->probe(bytes, true) >= PROBE_WEAK) {
            buffer_format(&claims, " %s", (*row)->name);
            count++;
        }
    }
    const struct foreign_format *foreign = foreign_format_of(bytes);
    if (foreign)
        buffer_format(&claims, " (%s)", foreign->name);
    if (count + (foreign != NULL) != 1)
        fail_msg("%s is claimed by:%s", path, buffer_text(&claims));
    input_close(input);
}

/* A sample is an input that has its expected result beside it. */
static void each_sample_has_one_claim(void **state)
{
    (void)state;
    glob_t found;
    assert_int_equal(glob("tests/data/{*/*.folded,text/cases/*/expected}", GLOB_BRACE, NULL, &found), 0);
    assert_true(found.gl_pathc > 40);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        struct span result = span_of(found.gl_pathv[i]);
        bool is_case = span_ends_with(result, SPAN("/expected"));
        result.size -= is_case ? strlen("expected") : strlen(".folded");
        char *path = memory_format("%.*s%s", SPAN_ARGS(result), is_case ? "input" : "");
        check_claims(access(path, R_OK) == 0 ? path : found.gl_pathv[i]);
        free(path);
    }
    globfree(&found);
    assert_int_equal(glob("tests/data/profilers/*.*", 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++)
        check_claims(found.gl_pathv[i]);
    globfree(&found);
}

int main(int count, char **arguments)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_sample_has_one_claim)};
    if (count == 1)
        return cmocka_run_group_tests(tests, NULL, NULL);
    for (int i = 1; i < count; i++)
        if (nftw(arguments[i], try_file, OPEN_FOLDERS, FTW_PHYS) != 0)
            return 1;
    printf("%zu\n", files_tried);
    return 0;
}
