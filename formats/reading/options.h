/* What a caller may ask of readers about frames. Which samples are wanted is the sink's business. */
#pragma once

#include "formats/core/span.h"

/* For every reader. */
struct frame_options {
    bool keep_mangled;
    /* Set where the caller will drop them anyway, so that a reader may save the work. */
    bool without_lines, without_addresses;
};

/* The switches of the stackcollapse scripts, for the readers of the text that those convert. */
struct script_options {
    bool mark_kernel, mark_jit, addrs, look_up_inlined, drop_inlined, srcline;
    const char *const *skip_after;
    size_t skip_after_count;
};

/* The flags for name_clean. */
unsigned frame_options_name_flags(const struct frame_options *options);
/* Whether --skip-after drops the callers of this function. */
bool script_options_end_stack_at(const struct script_options *options, struct span name);
