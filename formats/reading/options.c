#include "formats/reading/options.h"

#include "formats/core/names/name.h"

unsigned frame_options_name_flags(const struct frame_options *options)
{
    return options->keep_mangled ? NAME_KEEP_MANGLED : 0;
}

bool script_options_end_stack_at(const struct script_options *options, struct span name)
{
    for (size_t i = 0; i < options->skip_after_count; i++)
        if (span_equal(name, span_of(options->skip_after[i])))
            return true;
    return false;
}
