#include "formats/codecs/folded/line.h"

#include "formats/codecs/folded/header.h"
#include "formats/codecs/folded/timeline_lines.h"
#include "formats/core/limits.h"
#include "formats/core/text/words.h"

enum {
    LARGEST_EXPONENT = 400,
    LONGEST_PROMPT = 64,
};

/* The "e+06" that awk and printf's %g give large sums. */
static bool take_exponent(struct span *rest, long *exponent)
{
    *exponent = 0;
    if (!span_take(rest, SPAN("e")) && !span_take(rest, SPAN("E")))
        return true;
    bool negative = span_take(rest, SPAN("-"));
    uint64_t value;
    if ((!negative && !span_take(rest, SPAN("+"))) || !span_take_decimal(rest, &value) || value > LARGEST_EXPONENT)
        return false;
    *exponent = negative ? -(long)value : (long)value;
    return true;
}

static unsigned digit_at(struct span whole, struct span fraction, long index)
{
    size_t at = (size_t)index;
    if (index < 0 || at >= whole.size + fraction.size)
        return 0;
    return (unsigned)((at < whole.size ? whole.data[at] : fraction.data[at - whole.size]) - '0');
}

static enum folded_line_kind evaluate(struct span whole, struct span fraction, long exponent,
                                      struct folded_count *count)
{
    long point = (long)whole.size + exponent, at = 0;
    uint64_t digits = 0;
    for (; at < point; at++)
        if (__builtin_mul_overflow(digits, 10, &digits) ||
            __builtin_add_overflow(digits, digit_at(whole, fraction, at), &digits))
            return FOLDED_TOO_LARGE;
    unsigned decimals = 0;
    for (at = point; decimals < LIMIT_WEIGHT_DECIMALS && digits < UINT64_MAX / 10 - 1; decimals++)
        digits = digits * 10 + digit_at(whole, fraction, at++);
    digits += decimals && digit_at(whole, fraction, at) >= 5;
    for (; decimals && digits % 10 == 0; decimals--)
        digits /= 10;
    *count = (struct folded_count){digits, decimals};
    return FOLDED_STACK;
}

static bool has_commas(struct span rest)
{
    while (span_take(&rest, SPAN(",")) || span_take(&rest, SPAN(".")))
        if (!take_while(&rest, is_digit).size)
            return false;
    return rest.size == 0;
}

static enum folded_line_kind parse_count(struct span text, struct folded_count *count)
{
    struct span rest = text, fraction = SPAN("");
    *count = (struct folded_count){0};
    if (span_take_decimal(&rest, &count->digits) && rest.size == 0)
        return FOLDED_STACK;
    rest = text;
    struct span whole = take_while(&rest, is_digit);
    if (span_take(&rest, SPAN(".")))
        fraction = take_while(&rest, is_digit);
    if (whole.size && span_starts_with(rest, SPAN(",")) && has_commas(rest))
        return FOLDED_AMBIGUOUS;
    long exponent;
    if (whole.size + fraction.size == 0 || !take_exponent(&rest, &exponent) || rest.size)
        return FOLDED_OTHER;
    return evaluate(whole, fraction, exponent, count);
}

/* "$ head -n 20", "me@host:~$ head -n 20" or "// run 2" would pass for a stack and its count. */
static bool is_prompt(struct span line)
{
    const char *space = memchr(line.data, ' ', span_head(line, LONGEST_PROMPT).size);
    if (!space || space == line.data || !strchr("$#/", space[-1]))
        return false;
    struct span word = span_between(line.data, space);
    return span_equal(word, SPAN("$")) || span_equal(word, SPAN("//")) ||
           (span_find(word, SPAN("@")) && span_find(word, SPAN(":")) && !span_find(word, SPAN(";")));
}

/* Blanks before the count are padding, unless they are all that the last frame has. heaptrack ends each frame with a
 * `;`, the last too. */
static struct span without_padding(struct span stack)
{
    for (;;) {
        struct span bare = without_trailing_blanks(stack);
        if (!span_ends_with(bare, SPAN(";")))
            return bare;
        if (bare.size < stack.size)
            return stack;
        stack.size--;
    }
}

enum folded_line_kind folded_line_split(struct span line, struct span *stack, struct folded_count *count)
{
    line = without_trailing_blanks(without_byte_order_mark(line));
    if (line.size == 0)
        return FOLDED_BLANK;
    if (timeline_line_is(line))
        return FOLDED_TIMELINE;
    if (is_comment(line))
        return span_starts_with(line, SPAN(FOLDED_HEADER_PREFIX)) ? FOLDED_HEADER : FOLDED_COMMENT;
    size_t start = line.size;
    while (start && !is_blank(line.data[start - 1]))
        start--;
    if (start == 0 || is_prompt(line))
        return FOLDED_OTHER;
    *stack = without_padding(span_head(line, start - 1));
    return parse_count(span_after(line, start), count);
}

bool folded_line_refuse(struct span line, enum folded_line_kind kind, struct error *error)
{
    line = without_trailing_blanks(line);
    struct span number = span_head(take_last_while(&line, is_not_blank), 40);
    if (kind == FOLDED_TOO_LARGE)
        return error_set(error, "the count %.*s overflows the limit of 64 bits", SPAN_ARGS(number));
    return error_set(error,
                     "the comma in the count %.*s may mark decimals or thousands; write it as 1234.5, as LC_ALL=C does",
                     SPAN_ARGS(number));
}
