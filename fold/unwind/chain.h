/* Stacks from a chain: the list of addresses that the recorder found, mostly by walking along frame pointers. */
#pragma once

#include "fold/unwind/unwinder.h"

/* Appends the whole chain to `frames`, the leaf first. `sampled` is for a walk along frame records on an architecture
 * with a link register, and else NULL. */
enum stack_ending chain_unwind(const struct unwind_input *input, const struct registers *sampled,
                               struct site_list *frames);
/* Appends the callers of the last frame, if the chain is sure to hold them all. The registers are those of the sample
 * and of that frame. */
bool chain_finish(const struct unwind_input *input, const struct registers *sampled, const struct registers *last,
                  struct site_list *frames);
