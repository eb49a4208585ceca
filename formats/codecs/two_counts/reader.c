#include "formats/codecs/two_counts/two_counts.h"

#include <inttypes.h>

#include "formats/codecs/folded/header.h"
#include "formats/codecs/folded/line.h"
#include "formats/codecs/two_counts/rounds.h"
#include "formats/core/limits.h"
#include "formats/core/text/skipped.h"

static const char *const header_prefixes[SIDES] = {"# flamepipe-before {", "# flamepipe-after {"};

struct line_counts {
    size_t two_counts, others;
    bool ruled_out;
};

static struct line_counts count_lines(struct span text, bool whole)
{
    struct line_counts lines = {0};
    struct span line, stack;
    struct folded_count count;
    const char *end = span_end(text);
    while (!lines.ruled_out && span_take_field(&text, '\n', &line) && (whole || span_end(line) != end)) {
        enum folded_line_kind kind = folded_line_split(line, &stack, &count);
        if (rounds_is_line(line) ||
            (folded_line_has_count(kind) && folded_line_has_count(folded_line_split(stack, &stack, &count))))
            lines.two_counts++;
        else if (folded_line_has_count(kind) || kind == FOLDED_HEADER)
            lines.ruled_out = true;
        else if (kind != FOLDED_BLANK && kind != FOLDED_COMMENT && kind != FOLDED_TIMELINE)
            lines.others++;
    }
    return lines;
}

bool two_counts_may_follow(struct input *input)
{
    enum {
        SIGNATURE_BYTES = 64,
        MOST_LEADING_OTHERS = 3,
    };
    for (size_t wanted = 1; wanted <= 2 * LIMIT_LINE_BYTES;) {
        struct span prefix = input_peek(input, wanted), start = span_head(prefix, SIGNATURE_BYTES);
        bool whole = prefix.size < wanted;
        if (!prefix.size || memchr(start.data, '\0', start.size) || span_starts_with(start, SPAN("{\"")))
            return false;
        struct line_counts lines = count_lines(prefix, whole);
        if (lines.ruled_out || lines.two_counts > lines.others)
            return !lines.ruled_out;
        if (whole || lines.others > MOST_LEADING_OTHERS)
            return false;
        wanted = prefix.size < 4096 ? prefix.size + 1 : prefix.size * 2;
    }
    return false;
}

bool two_counts_fit_all(struct span text)
{
    struct line_counts lines = count_lines(text, true);
    return !lines.ruled_out && lines.two_counts > lines.others;
}

static bool read_header(struct profile *sides[SIDES], struct span line, struct error *error)
{
    for (enum side side = 0; side < SIDES; side++) {
        if (!span_take(&line, span_of(header_prefixes[side])))
            continue;
        CLEANUP(buffer_deinit) struct buffer header = {0};
        buffer_add(&header, SPAN(FOLDED_HEADER_PREFIX));
        buffer_add(&header, span_trim(line));
        return folded_header_parse(sides[side], buffer_span(&header), error);
    }
    return true;
}

/* Takes the counts from the end of a line, and leaves its stack. */
static bool take_counts(struct span *line, struct folded_count counts[SIDES], struct error *error)
{
    for (int side = SIDE_AFTER; side >= SIDE_BEFORE; side--) {
        struct span whole = *line;
        enum folded_line_kind kind = folded_line_split(whole, line, &counts[side]);
        if (!folded_line_has_count(kind))
            return error_set(error, "it has one count, not two; leave out --columns 2");
        if (kind != FOLDED_STACK)
            return folded_line_refuse(whole, kind, error);
    }
    return true;
}

static bool read_lines(struct input *input, struct profile *sides[SIDES], struct rounds_reader *rounds,
                       struct skipped_lines *skipped, struct error *error)
{
    CLEANUP(stack_parser_deinit) struct stack_parser before = {.profile = sides[SIDE_BEFORE]};
    CLEANUP(stack_parser_deinit) struct stack_parser after = {.profile = sides[SIDE_AFTER]};
    struct stack_parser *parsers[SIDES] = {&before, &after};
    struct folded_count counts[SIDES];
    for (struct span line, stack; input_line(input, &line);) {
        if (rounds_is_line(line) && !rounds_read_line(rounds, line, error))
            return error_prefix(error, "line %" PRIu64, input_line_number(input));
        enum folded_line_kind kind = folded_line_split(line, &stack, &counts[SIDE_AFTER]);
        bool has_count = folded_line_has_count(kind);
        if (has_count ? !take_counts(&line, counts, error) : kind == FOLDED_COMMENT && !read_header(sides, line, error))
            return error_prefix(error, "line %" PRIu64, input_line_number(input));
        for (enum side side = 0; side < SIDES && has_count; side++)
            if (counts[side].digits)
                profile_add_fraction(sides[side], stack_parser_add(parsers[side], line), counts[side].digits,
                                     counts[side].decimals, 0);
        if (kind == FOLDED_OTHER)
            skipped_add(skipped, input_line_number(input), line);
    }
    return input_check(input, error) && profile_check(sides[SIDE_BEFORE], error) &&
           profile_check(sides[SIDE_AFTER], error);
}

/* Complete runs without samples are a result, as after a clean leak check. */
static bool check_samples(const struct runs *runs, struct error *error)
{
    bool weighs = false, complete = true;
    for (enum side side = 0; side < SIDES; side++) {
        for (size_t run = 0; run < runs->sides[side].count; run++) {
            weighs |= profile_total_weight(runs->sides[side].items[run]) > 0;
            complete &= runs->sides[side].items[run]->facts.complete;
        }
    }
    return weighs || complete || error_set(error, "no samples: no line has a stack and two counts that are not both 0");
}

bool two_counts_read(struct input *input, struct runs *runs, const struct diagnostics *diagnostics, struct error *error)
{
    struct profile *sums[SIDES] = {profile_create(), profile_create()};
    for (enum side side = 0; side < SIDES; side++)
        ARRAY_PUSH(&runs->sides[side], sums[side]);
    CLEANUP(rounds_reader_deinit) struct rounds_reader rounds = {0};
    struct skipped_lines skipped = {0};
    bool done = read_lines(input, sums, &rounds, &skipped, error), paired = rounds.runs.sides[SIDE_BEFORE].count;
    if (!done || (paired && !rounds_finish(&rounds, runs, error)) ||
        !check_samples(paired ? &rounds.runs : runs, error))
        return error_prefix(error, "%s", input_name(input));
    skipped_report(&skipped, input, "stacks with two counts", diagnostics);
    if (paired) {
        runs_deinit(runs);
        *runs = rounds.runs;
        rounds.runs = (struct runs){0};
    }
    return true;
}
