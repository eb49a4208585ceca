/* Taking lines of text apart. No locale is consulted. */
#pragma once

#include "formats/core/span.h"

static inline bool is_blank(char byte)
{
    return byte == ' ' || byte == '\t' || byte == '\r';
}

static inline bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static inline bool is_hex_digit(char byte)
{
    return is_digit(byte) || (byte >= 'a' && byte <= 'f');
}

static inline struct span without_leading_blanks(struct span text)
{
    while (text.size && is_blank(text.data[0]))
        text = (struct span){text.data + 1, text.size - 1};
    return text;
}

static inline struct span without_trailing_blanks(struct span text)
{
    while (text.size && is_blank(text.data[text.size - 1]))
        text.size--;
    return text;
}

/* Consumes the bytes at the front that pass the test, and returns them. */
static inline struct span take_while(struct span *rest, bool (*test)(char))
{
    size_t size = 0;
    while (size < rest->size && test(rest->data[size]))
        size++;
    struct span taken = span_head(*rest, size);
    *rest = span_after(*rest, size);
    return taken;
}

/* Consumes those at the end. */
static inline struct span take_last_while(struct span *rest, bool (*test)(char))
{
    struct span all = *rest;
    while (rest->size && test(rest->data[rest->size - 1]))
        rest->size--;
    return span_after(all, rest->size);
}

static inline bool take_suffix(struct span *rest, struct span suffix)
{
    if (!span_ends_with(*rest, suffix))
        return false;
    rest->size -= suffix.size;
    return true;
}

static inline bool is_not_blank(char byte)
{
    return !is_blank(byte);
}

/* Consumes blanks and the word after them. Empty at the end. */
static inline struct span take_word(struct span *rest)
{
    *rest = without_leading_blanks(*rest);
    return take_while(rest, is_not_blank);
}

/* Whether there is at least one byte, and all pass the test. */
static inline bool consists_of(struct span text, bool (*test)(char))
{
    return take_while(&text, test).size && text.size == 0;
}

/* Whether the text is one number: decimal, or hex after "0x". */
static inline bool parse_number(struct span text, uint64_t *number)
{
    text = span_trim(text);
    return (span_take(&text, SPAN("0x")) ? span_take_hex(&text, number) : span_take_decimal(&text, number)) &&
           text.size == 0;
}

/* Whether the text starts with more digits than 64 bits hold. */
static inline bool starts_with_huge_number(struct span text)
{
    uint64_t number;
    return text.size && is_digit(text.data[0]) && !span_take_decimal(&text, &number);
}

/* What stands before the first `mark`, or all. */
static inline struct span text_before(struct span text, struct span mark)
{
    const char *at = span_find(text, mark);
    return at ? span_between(text.data, at) : text;
}

/* What follows the first `mark`; empty if there is none. */
static inline struct span text_after(struct span text, struct span mark)
{
    return span_after(text, text_before(text, mark).size + mark.size);
}

/* Where the last `mark` starts, or NULL. */
static inline const char *find_last(struct span text, struct span mark)
{
    for (; text.size >= mark.size; text.size--)
        if (text.data[text.size - mark.size] == mark.data[0] && span_ends_with(text, mark))
            return span_end(text) - mark.size;
    return NULL;
}

/* Takes the "+0x1f" or "+31" from the end of a symbol. */
static inline bool take_offset(struct span *symbol, bool decimal_too)
{
    struct span hex = *symbol, decimal = *symbol;
    if (take_last_while(&hex, is_hex_digit).size && take_suffix(&hex, SPAN("+0x")))
        *symbol = hex;
    else if (decimal_too && take_last_while(&decimal, is_digit).size && take_suffix(&decimal, SPAN("+")))
        *symbol = decimal;
    else
        return false;
    return true;
}

/* `cat` leaves the mark of each file but the first at the start of a line. */
static inline struct span without_byte_order_mark(struct span line)
{
    return span_starts_with(line, SPAN("\xef\xbb\xbf")) ? span_after(line, 3) : line;
}

/* A line that starts with "#" and a space, or is nothing else. */
static inline bool is_comment(struct span line)
{
    return line.size && line.data[0] == '#' && (line.size == 1 || is_blank(line.data[1]));
}

static inline bool starts_with_any(struct span text, const char *const *starts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (span_starts_with(text, span_of(starts[i])))
            return true;
    return false;
}

/* Splits "FILE:LINE". False, with nothing set, for other text and for line 0. */
static inline bool split_position(struct span text, struct span *file, uint32_t *line)
{
    struct span digits = take_last_while(&text, is_digit);
    uint64_t number;
    if (!take_suffix(&text, SPAN(":")) || !span_take_decimal(&digits, &number) || !number || number > UINT32_MAX)
        return false;
    *file = text;
    *line = (uint32_t)number;
    return true;
}
