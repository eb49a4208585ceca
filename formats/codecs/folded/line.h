/* One line of folded text. */
#pragma once

#include "formats/core/error.h"
#include "formats/core/span.h"

/* `digits` / 10^`decimals`, with no more decimals than it needs. */
struct folded_count {
    uint64_t digits;
    unsigned decimals;
};

enum folded_line_kind {
    FOLDED_STACK,
    FOLDED_BLANK,
    FOLDED_COMMENT,
    FOLDED_HEADER,
    FOLDED_TIMELINE,  /* see timeline_lines.h */
    FOLDED_TOO_LARGE, /* a stack whose count does not fit in 64 bits */
    FOLDED_AMBIGUOUS, /* a stack whose count has a comma, which may mark decimals or thousands */
    FOLDED_OTHER,
};

/* Fills `stack` where there is a count, and `count` for FOLDED_STACK. Splitting `stack` again yields the other count of
 * a two-count line. */
enum folded_line_kind folded_line_split(struct span line, struct span *stack, struct folded_count *count);
/* Always false: the error for a line of FOLDED_TOO_LARGE or FOLDED_AMBIGUOUS. */
bool folded_line_refuse(struct span line, enum folded_line_kind kind, struct error *error);

/* Whether the line is a stack with a count, usable or not. */
static inline bool folded_line_has_count(enum folded_line_kind kind)
{
    return kind == FOLDED_STACK || kind == FOLDED_TOO_LARGE || kind == FOLDED_AMBIGUOUS;
}
