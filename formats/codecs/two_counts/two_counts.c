#include "formats/codecs/two_counts/two_counts.h"

#include <inttypes.h>
#include <stdlib.h>

#include "formats/codecs/folded/header.h"
#include "formats/codecs/folded/line.h"
#include "formats/codecs/folded/stack_text.h"
#include "formats/core/limits.h"
#include "formats/core/text/skipped.h"
#include "formats/model/amount.h"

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
        if (folded_line_has_count(kind) && folded_line_has_count(folded_line_split(stack, &stack, &count)))
            lines.two_counts++;
        else if (folded_line_has_count(kind) || kind == FOLDED_HEADER)
            lines.ruled_out = true;
        else if (kind != FOLDED_BLANK && kind != FOLDED_COMMENT)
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

bool two_counts_fill(struct span text)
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

static bool read_lines(struct input *input, struct profile *sides[SIDES], struct skipped_lines *skipped,
                       struct error *error)
{
    CLEANUP(stack_parser_deinit) struct stack_parser before = {.profile = sides[SIDE_BEFORE]};
    CLEANUP(stack_parser_deinit) struct stack_parser after = {.profile = sides[SIDE_AFTER]};
    struct stack_parser *parsers[SIDES] = {&before, &after};
    struct folded_count counts[SIDES];
    for (struct span line, stack; input_line(input, &line);) {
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
    if (!input_check(input, error) || !profile_check(sides[SIDE_BEFORE], error) ||
        !profile_check(sides[SIDE_AFTER], error))
        return false;
    return profile_total_weight(sides[SIDE_BEFORE]) || profile_total_weight(sides[SIDE_AFTER]) ||
           error_set(error, "no samples: no line has a stack and two counts that are not both 0");
}

bool two_counts_read(struct input *input, struct profile *sides[SIDES], const struct diagnostics *diagnostics,
                     struct error *error)
{
    struct profile *read[SIDES] = {profile_create(), profile_create()};
    struct skipped_lines skipped = {0};
    if (!read_lines(input, read, &skipped, error)) {
        profile_destroy(read[SIDE_BEFORE]);
        profile_destroy(read[SIDE_AFTER]);
        return error_prefix(error, "%s", input_name(input));
    }
    skipped_report(&skipped, input, "stacks with two counts", diagnostics);
    memcpy(sides, read, sizeof read);
    return true;
}

static void write_headers(const struct two_counts_side sides[SIDES], FILE *stream)
{
    for (enum side side = 0; side < SIDES; side++) {
        if (!sides[side].facts->has_header)
            continue;
        struct profile *bare = profile_create();
        bare->facts = *sides[side].facts;
        bare->facts.period = 0; /* a mean or a scaled weight is no multiple of it */
        CLEANUP(buffer_deinit) struct buffer header = {0};
        folded_header_add(&header, bare);
        fprintf(stream, "%s%s\n", header_prefixes[side], buffer_text(&header) + strlen(FOLDED_HEADER_PREFIX));
        profile_destroy(bare);
    }
}

static int compare_lines(const void *a, const void *b)
{
    return span_compare(*(const struct span *)a, *(const struct span *)b);
}

static void add_line(struct buffer *line, const struct profile *profile, const struct two_counts_side sides[SIDES],
                     stack_id id)
{
    stack_text_add(line, profile, id);
    for (enum side side = 0; side < SIDES; side++) {
        buffer_add_byte(line, ' ');
        amount_add_exact(line, sides[side].weights[id], profile_decimals(profile));
    }
    buffer_add_byte(line, '\n');
}

void two_counts_write(const struct profile *profile, const struct two_counts_side sides[SIDES], FILE *stream)
{
    CLEANUP(arena_deinit) struct arena texts = {0};
    CLEANUP(buffer_deinit) struct buffer line = {0};
    ARRAY(struct span) lines = {0};
    for (stack_id id = 0; id < profile_stack_count(profile); id++) {
        if (!sides[SIDE_BEFORE].weights[id] && !sides[SIDE_AFTER].weights[id])
            continue;
        line.size = 0;
        add_line(&line, profile, sides, id);
        ARRAY_PUSH(&lines, (struct span){arena_copy(&texts, buffer_span(&line)), line.size});
    }
    memory_sort(lines.items, lines.count, sizeof lines.items[0], compare_lines);
    write_headers(sides, stream);
    for (size_t i = 0; i < lines.count; i++)
        fwrite(lines.items[i].data, 1, lines.items[i].size, stream);
    free(lines.items);
}
