/* Reads the input as the row of the format table that FUZZ_TARGET names, such as format_pprof, or detects its format
 * for format_any. What is read must be consistent, and is then written by one of the writers. */
#include <stdlib.h>

#include "formats/format.h"
#include "tests/fuzz/fuzzer.h"

#define ROW(name) extern const struct format name;
#include "formats/format_rows.def"
#undef ROW

/* A writer's output grows with the square of a stack's depth, which is no finding. */
enum {
    MOST_STACKS_WRITTEN = 2000
};

static const struct format *target_format(void)
{
    const char *target = getenv("FUZZ_TARGET");
    if (!target || strcmp(target, "format_any") == 0)
        return NULL;
#define ROW(name)                                                                                                      \
    if (strcmp(target, #name) == 0)                                                                                    \
        return &(name);
#include "formats/format_rows.def"
#undef ROW
    fprintf(stderr, "FUZZ_TARGET=%s is no row of the format table\n", target);
    abort();
}

/* They come from the input's size, so that a seed is an ordinary file and a finding needs nothing beside it. */
static struct read_options options_for(unsigned traits, size_t size)
{
    struct read_options options = {.threads = 1, .selection.time_to = 1000000000};
    options.sink.time_order = (traits & FORMAT_KEEPS_ORDER) && size % 2;
    options.sink.root = (traits & FORMAT_HAS_THREAD_IDS) && size % 3 == 0 ? ROOT_TID : ROOT_UNSTATED;
    options.script.mark_kernel = options.script.mark_jit = options.script.addrs = options.script.srcline =
        size % 5 == 0;
    options.selection.has_time_range = (traits & FORMAT_HAS_TIMES) && size % 7 == 0;
    options.selection.time_from = 1000;
    options.selection.keeps_other_metrics = (traits & FORMAT_HAS_SEVERAL_VALUES) && size % 11 < 3;
    return options;
}

static void check_model(const struct profile *profile)
{
    uint64_t sum = profile_weight(profile, ROOT_STACK);
    for (stack_id id = 1; id < profile_stack_count(profile); id++) {
        struct stack stack = profile_stack(profile, id);
        if (stack.parent >= id || stack.frame >= profile_frame_count(profile))
            abort();
        sum += profile_weight(profile, id);
    }
    if (sum != profile_total_weight(profile))
        abort();
}

static bool is_writable(const struct profile *profile)
{
    for (frame_id id = 1; id < profile_frame_count(profile); id++)
        if (profile_frame(profile, id)->lookup != LOOKUP_NONE)
            return false;
    return profile_stack_count(profile) <= MOST_STACKS_WRITTEN;
}

static void write_with_one(const struct profile *profile, size_t choice, FILE *sink)
{
    size_t count = 0;
    for (const struct format *const *row = format_table(); *row; row++)
        count += (*row)->write != NULL;
    struct error error;
    size_t index = 0;
    for (const struct format *const *row = format_table(); count && *row; row++)
        if ((*row)->write && index++ == choice % count)
            (*row)->write(profile, sink, NULL, &error);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct format *format = target_format();
    if (format && !format_is_read(format))
        return 0;
    /* Messages quote the input, so they are made too. */
    FILE *sink = fopencookie(NULL, "w", (cookie_io_functions_t){0});
    if (!sink)
        abort();
    struct diagnostics diagnostics = {.tool = "fuzz", .stream = sink};
    struct read_options options = options_for(format ? format->traits : 0, size);
    options.diagnostics = &diagnostics;

    struct input *input = input_open_memory("input", (struct span){(const char *)data, size});
    struct error error = {0};
    struct profile *profile = format_read(input, &format, &options, &error);
    if (profile) {
        check_model(profile);
        if (is_writable(profile))
            write_with_one(profile, size / 2, sink);
    } else if (error.status == EXIT_DONE) {
        abort();
    }
    profile_destroy(profile);
    input_close(input);
    fclose(sink);
    return 0;
}
