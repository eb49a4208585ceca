/* Finds every occurrence of a byte, with the widest vector instructions that the processor has. */
#pragma once

#include "formats/core/memory.h"
#include "formats/core/span.h"

typedef ARRAY(uint32_t) position_list;

enum scan_method {
    SCAN_PORTABLE,
    SCAN_SSE2,
    SCAN_AVX2,
};

/* Every method up to this one runs here. */
enum scan_method scan_best_method(void);
/* Replaces `positions` by the offsets of `byte` in `text`, which is under 4 GiB, and then `text.size`. */
void scan_for_byte(enum scan_method method, struct span text, char byte, position_list *positions);
