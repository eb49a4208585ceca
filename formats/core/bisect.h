/* Binary search over anything that has an index. */
#pragma once

#include <stddef.h>

/* How many of the indexes below `count` satisfy `is_before`, which holds for all up to some point and for none after.
 * `index` names the variable that the condition uses: BISECT(count, i, items[i].start <= address). */
#define BISECT(count, index, is_before)                                                                                \
    ({                                                                                                                 \
        size_t low_ = 0;                                                                                               \
        for (size_t high_ = (count); low_ < high_;) {                                                                  \
            size_t index = low_ + (high_ - low_) / 2; /* NOLINT(bugprone-macro-parentheses) */                         \
            if (is_before)                                                                                             \
                low_ = (index) + 1;                                                                                    \
            else                                                                                                       \
                high_ = (index);                                                                                       \
        }                                                                                                              \
        low_;                                                                                                          \
    })
