/* What the switches of the stackcollapse scripts mean for a name, in every format that has them. */
#pragma once

#include "formats/format.h"
#include "formats/names/name.h"

static inline unsigned script_name_flags(const struct read_options *options)
{
    return options->no_demangle ? NAME_KEEP_MANGLED : 0;
}

/* Whether --skip-after drops the callers of this function. */
static inline bool script_ends_stack_at(const struct read_options *options, struct span name)
{
    for (size_t i = 0; i < options->skip_after_count; i++)
        if (span_equal(name, span_of(options->skip_after[i])))
            return true;
    return false;
}
