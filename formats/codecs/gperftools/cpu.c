/* The CPU profile of gperftools' libprofiler, in the words of the machine that wrote it:
 *
 *     0, 3, 0, the period in microseconds, 0
 *     for each stack: its count, its depth, its addresses from the leaf up
 *     0, 1, 0
 *
 * and then the mappings, as text. */
#include "formats/core/cursor.h"
#include "formats/reading/codec.h"
#include "formats/reading/raw_process.h"

enum {
    HEADER_WORDS = 5,
    /* ProfileData::kMaxStackDepth. One less is left where the profiler drops a repeated leaf, as it usually does. */
    MOST_FRAMES = 254,
    /* A common kernel's tick, in nanoseconds. The profiler's timer fires no faster. */
    TICK = 4000000,
};

struct layout {
    size_t word_size;
    bool big_endian;
    uint64_t period; /* in nanoseconds */
};

static uint64_t take_word(struct cursor *cursor, const struct layout *layout)
{
    uint64_t word = cursor_unsigned(cursor, layout->word_size);
    return layout->big_endian ? __builtin_bswap64(word) >> (64 - 8 * layout->word_size) : word;
}

static bool find_layout(struct span prefix, struct layout *layout)
{
    for (unsigned variant = 0; variant < 4; variant++) {
        *layout = (struct layout){.word_size = variant & 1 ? 4 : 8, .big_endian = variant & 2};
        struct cursor cursor = cursor_over(prefix);
        uint64_t header[HEADER_WORDS];
        for (size_t i = 0; i < HEADER_WORDS; i++)
            header[i] = take_word(&cursor, layout);
        layout->period = header[3] * 1000;
        if (!cursor.failed && !header[0] && header[1] == 3 && !header[2] && header[3] && header[3] <= UINT32_MAX &&
            !header[4])
            return true;
    }
    return false;
}

static enum probe_answer probe(struct span prefix, bool whole)
{
    (void)whole;
    struct layout layout;
    return find_layout(prefix, &layout) ? PROBE_CERTAIN : PROBE_NO;
}

static bool read_words(struct input *input, const struct layout *layout, size_t count, struct cursor *words)
{
    size_t size = count * layout->word_size;
    *words = cursor_over(span_head(input_peek(input, size), size));
    return input_skip(input, words->bytes.size) == size;
}

static bool add_stack(struct raw_process *process, const struct layout *layout, struct cursor *words, uint64_t count)
{
    size_t depth = cursor_left(words) / layout->word_size;
    uint64_t leaf = 0, weight;
    for (size_t i = 0; i < depth; i++) {
        uint64_t address = take_word(words, layout);
        if (i == 0)
            leaf = address;
        /* Older releases list the leaf twice: from the signal's context, and from the unwinder. */
        if (i == 1 && address == leaf)
            continue;
        if (!raw_process_push(process, i && address ? address - 1 : address))
            return false;
    }
    if (__builtin_mul_overflow(count, layout->period, &weight))
        return importer_overflow(process->importer);
    return raw_process_count(process, (struct sample){.value = weight, .count = count},
                             depth == MOST_FRAMES ? process->path.count : MOST_FRAMES - 1);
}

static bool read_stacks(struct raw_process *process, const struct layout *layout)
{
    struct importer *importer = process->importer;
    struct cursor words;
    while (read_words(importer->input, layout, 2, &words)) {
        uint64_t count = take_word(&words, layout), depth = take_word(&words, layout);
        if (!importer_may_descend(importer, depth))
            return false;
        if (!read_words(importer->input, layout, depth, &words))
            break;
        if (count == 0 && depth == 1)
            return true;
        if (count && !add_stack(process, layout, &words, count))
            return false;
    }
    importer_warn_cut(importer, "it lacks its last samples and the mappings that name its addresses. A program must "
                                "exit normally or call ProfilerStop to finish its profile");
    return true;
}

static bool read_profile(struct importer *importer)
{
    struct layout layout;
    if (!find_layout(input_peek(importer->input, HEADER_WORDS * sizeof(uint64_t)), &layout))
        return error_set(importer->error, "does not start as a gperftools CPU profile does");
    input_skip(importer->input, HEADER_WORDS * layout.word_size);
    sink_add_metric(importer->sink, (struct metric){.event = SPAN("cpu"), .unit.name = SPAN(UNIT_NANOSECONDS)});
    importer->profile->facts.period = layout.period;
    if (layout.period < TICK)
        diagnostics_warn(importer->diagnostics,
                         "%s: sampled at %llu Hz, but gperftools' timer fires no faster than the kernel's tick (often "
                         "250 Hz): shares hold, but times may be too low",
                         input_name(importer->input), (unsigned long long)(1000000000 / layout.period));

    CLEANUP(raw_process_deinit) struct raw_process process;
    raw_process_init(&process, importer, "gperftools");
    return read_stacks(&process, &layout) && raw_process_finish(&process);
}

const struct format format_gperftools = {
    .name = "gperftools",
    .summary = "gperftools' binary CPU profile (CPUPROFILE)",
    .traits = FORMAT_BINARY,
    .probe = probe,
    .read = read_profile,
};
