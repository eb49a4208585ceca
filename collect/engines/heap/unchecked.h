/* Finds the processes that a leak check has missed: those that had the library but did not exit through it, and the
 * programs that were started and never reported. Starts zeroed. */
#pragma once

#include "collect/engines/heap/heap_sums.h"
#include "formats/core/options.h"

struct unchecked {
    ARRAY(struct message_exec) awaited;
};

void unchecked_deinit(struct unchecked *unchecked);
/* For every message, once it is in `sums`. */
void unchecked_note(struct unchecked *unchecked, const struct heap_sums *sums, const struct message *message,
                    struct span payload);
/* False where each missed process matches a pattern in `allowed`. Else `who` lists the others, and `options` has what
 * would allow them, each after a space. */
bool unchecked_describe(const struct unchecked *unchecked, const struct heap_sums *sums,
                        const struct option_texts *allowed, struct buffer *who, struct buffer *options);
