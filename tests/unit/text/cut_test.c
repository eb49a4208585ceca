/* Random samples in each text format, cut at every byte, plain and compressed: what is read is the first of them. */
#include <stdlib.h>
#include <zlib.h>

#include "formats/codecs/folded/writer.h"
#include "formats/core/buffer.h"
#include "formats/format.h"
#include "tests/unit/seeded.h"

enum {
    ROUNDS = 4,
    SAMPLES = 5,
};

/* Which cuts of plain text look like a whole file. */
enum blind_spot {
    NOWHERE,
    AT_LINE_ENDS, /* nothing follows a stack's last line */
    ANYWHERE,     /* nor need the last line have an end */
};

/* In these texts, % is the weight, $ the function's number, and ~ the frame's distance from the leaf. */
struct dialect {
    const char *format, *title, *before, *frame, *after;
    const char *name; /* of a frame, once folded */
    const char *root;
    enum blind_spot blind_spot;
};

struct example {
    const struct dialect *dialect;
    struct buffer text;
    struct buffer truth; /* a folded line for each sample, in the order in which they sort */
};

static void expand(struct buffer *out, const char *text, unsigned weight, unsigned function, unsigned distance)
{
    for (; *text; text++) {
        if (strchr("%$~", *text))
            buffer_format(out, "%u", *text == '%' ? weight : *text == '$' ? function : distance);
        else
            buffer_add_byte(out, *text);
    }
}

static void add_sample(struct example *example, unsigned number, uint64_t *seed)
{
    const struct dialect *dialect = example->dialect;
    bool weighs = !dialect->frame || strchr(dialect->before, '%') || strchr(dialect->after, '%');
    unsigned weight = weighs ? 100 + (unsigned)seeded_below(seed, 900) : 1;
    unsigned functions[4] = {10 + number}, depth = 1 + (unsigned)seeded_below(seed, COUNT_OF(functions));
    size_t start = example->truth.size;
    buffer_add(&example->truth, span_of(dialect->root));
    for (unsigned i = 0; i < depth; i++) {
        functions[i] = i ? 20 + (unsigned)seeded_below(seed, 80) : functions[0];
        expand(&example->truth, dialect->name, 0, functions[i], 0);
        expand(&example->truth, i + 1 < depth ? ";" : " %\n", weight, 0, 0);
    }
    if (!dialect->frame) {
        buffer_add(&example->text, span_after(buffer_span(&example->truth), start));
        return;
    }
    expand(&example->text, dialect->before, weight, number, 0);
    for (unsigned i = 0; i < depth; i++)
        expand(&example->text, dialect->frame, weight, functions[depth - 1 - i], i);
    expand(&example->text, dialect->after, weight, 0, 0);
}

/* The folded lines, or none after an error. */
static struct buffer read_lines(const struct dialect *dialect, struct span bytes, bool *warned)
{
    char said[8] = "";
    struct diagnostics diagnostics = {.tool = "test", .stream = fmemopen(said, sizeof said, "w")};
    char *copy = memory_copy(bytes.data, bytes.size);
    struct input *input = input_open_memory("cut", (struct span){copy, bytes.size});
    const struct format *format = format_named(dialect->format);
    struct error error = {0};
    struct read_options options = {
        .threads = 1, .frames = {.without_lines = true, .without_addresses = true}, .diagnostics = &diagnostics};
    struct profile *profile = format_read(input, &format, &options, &error);
    fclose(diagnostics.stream);
    *warned = said[0];
    struct buffer lines = {0};
    FILE *stream = open_memstream(&lines.data, &lines.size);
    if (profile) {
        profile->facts.has_header = false;
        assert_true(folded_write(profile, stream, NULL, &error));
    } else {
        assert_true(error.status == EXIT_BAD_INPUT && strlen(error.message) > strlen("cut: "));
    }
    fclose(stream);
    profile_destroy(profile);
    input_close(input);
    free(copy);
    return lines;
}

/* In one stored block, so that each cut of the file is a cut of the text. */
static struct buffer gzipped(struct span text)
{
    struct buffer packed = {0};
    z_stream stream = {.next_in = (Bytef *)text.data, .avail_in = (uInt)text.size, .avail_out = (uInt)text.size + 64};
    stream.next_out = (Bytef *)buffer_reserve(&packed, stream.avail_out);
    assert_int_equal(deflateInit2(&stream, Z_NO_COMPRESSION, Z_DEFLATED, 16 + MAX_WBITS, 8, Z_DEFAULT_STRATEGY), Z_OK);
    assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
    packed.size = stream.total_out;
    deflateEnd(&stream);
    return packed;
}

static size_t count_lines(struct span text)
{
    size_t count = 0;
    for (size_t i = 0; i < text.size; i++)
        count += text.data[i] == '\n';
    return count;
}

static bool looks_whole(const struct example *example, size_t size)
{
    const char *at = example->text.data + size;
    enum blind_spot spot = example->dialect->blind_spot;
    return spot == ANYWHERE || (spot == AT_LINE_ENDS && (at[-1] == '\n' || at[0] == '\n'));
}

/* Plain text has no sure end, so the sample that a cut hits may change, with a warning where one is possible. */
static void check_cut(const struct example *example, struct span bytes, bool is_plain)
{
    bool warned;
    CLEANUP(buffer_deinit) struct buffer lines = read_lines(example->dialect, bytes, &warned);
    struct span got = buffer_span(&lines), truth = buffer_span(&example->truth), line;
    size_t count = count_lines(got);
    bool holds = span_starts_with(truth, got);
    if (!holds && is_plain && (warned || looks_whole(example, bytes.size))) {
        holds = true;
        for (size_t i = 1; i < count && span_take_field(&truth, '\n', &line); i++)
            holds &= span_find(got, (struct span){line.data, line.size + 1}) != NULL;
    }
    if (!holds)
        fail_msg("cut at %zu, after \"%.*s\", it reads:\n%.*s", bytes.size,
                 SPAN_ARGS(span_after(bytes, bytes.size > 24 ? bytes.size - 24 : 0)), SPAN_ARGS(got));
}

static void cut_anywhere(void **state)
{
    for (uint64_t round = 0; round < ROUNDS; round++) {
        struct example example = {.dialect = *state};
        buffer_add(&example.text, span_of(example.dialect->title));
        uint64_t seed = round;
        for (unsigned number = 0; number < SAMPLES; number++)
            add_sample(&example, number, &seed);
        struct span text = buffer_span(&example.text);
        bool warned;
        CLEANUP(buffer_deinit) struct buffer whole = read_lines(example.dialect, text, &warned), packed = gzipped(text);
        assert_false(warned);
        assert_string_equal(whole.data, buffer_text(&example.truth));
        for (size_t size = 0; size < packed.size; size++)
            check_cut(&example, span_head(buffer_span(&packed), size), false);
        for (size_t size = 1; size < text.size; size++)
            check_cut(&example, span_head(text, size), true);
        buffer_deinit(&example.text);
        buffer_deinit(&example.truth);
    }
}

#define CUT(label, ...)                                                                                                \
    ((struct CMUnitTest){.name = (label), .test_func = cut_anywhere, .initial_state = &(struct dialect){__VA_ARGS__}})

int main(void)
{
    const struct CMUnitTest tests[] = {
        CUT("folded", "folded", "", NULL, NULL, NULL, "f$", "", ANYWHERE),
        CUT("folded with a header", "folded", "# flamepipe {\"version\":1}\n", NULL, NULL, NULL, "f$", "", NOWHERE),
        CUT("perf script", "perf-script", "", "app 7 1$.000000: % cpu-clock:\n", "\t1000 f$+0x4 (/app)\n", "\n", "f$",
            "app;", AT_LINE_ENDS),
        CUT("gdb", "gdb", "", "", "#~  0x1000 in f$ () at a.c:1\n", "", "f$", "", AT_LINE_ENDS),
        CUT("jstack", "jstack", "", "\"t\" #1\n", "\tat A.f$(A.java:1)\n", "\n", "A.f$", "", AT_LINE_ENDS),
        CUT("bpftrace", "bpftrace", "", "@[\n", "    f$+4\n", "]: %\n", "f$", "", NOWHERE),
        CUT("bcc", "bcc", "", "", "    f$\n", "    -    app (7)\n        %\n\n", "f$", "app;", NOWHERE),
        CUT("dtrace", "dtrace", "", "\n", "      app`f$+0x4\n", "        %\n", "app`f$", "", NOWHERE),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
