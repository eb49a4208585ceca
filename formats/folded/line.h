/* One line of folded text. */
#pragma once

#include "formats/base/span.h"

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
    FOLDED_TOO_LARGE, /* a stack whose count does not fit in 64 bits */
    FOLDED_AMBIGUOUS, /* a stack whose count has a comma, which may mark decimals or thousands */
    FOLDED_OTHER,
};

/* Fills `stack` and `count` for FOLDED_STACK. Splitting `stack` again yields the other count of a two-count line. */
enum folded_line_kind folded_line_split(struct span line, struct span *stack, struct folded_count *count);
