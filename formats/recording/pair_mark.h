/* Reads the marks between the runs of a paired recording: see FACT_PAIR in layout.h. */
#pragma once

#include "formats/core/input.h"

/* Its spans last until the input is read again. */
struct pair_mark {
    uint64_t round; /* 0 in the last mark */
    struct span side, pairing, failure;
    uint64_t peak_bytes, instructions;
    size_t size; /* in the input */
};

/* False unless a whole mark comes next. Consumes nothing. */
bool pair_mark_peek(struct input *input, struct pair_mark *mark);
