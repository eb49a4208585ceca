#include "formats/read_options.h"

#include <sched.h>

#include "formats/core/names/name.h"

bool read_options_take_time(const struct read_options *options, uint64_t time)
{
    return !options->has_time_range || (time >= options->time_from && time < options->time_to);
}

bool read_options_take_command(const struct read_options *options, struct span command)
{
    if (!options->comm || span_equal(command, span_of(options->comm)))
        return true;
    CLEANUP(buffer_deinit) struct buffer shown = {0};
    name_clean_command(&shown, command);
    return span_equal(buffer_span(&shown), span_of(options->comm));
}

unsigned read_options_threads(uint64_t asked)
{
    cpu_set_t allowed;
    if (asked)
        return (unsigned)asked;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (unsigned)CPU_COUNT(&allowed) : 1;
}

unsigned read_options_name_flags(const struct read_options *options)
{
    return options->no_demangle ? NAME_KEEP_MANGLED : 0;
}

bool read_options_end_stack_at(const struct read_options *options, struct span name)
{
    for (size_t i = 0; i < options->skip_after_count; i++)
        if (span_equal(name, span_of(options->skip_after[i])))
            return true;
    return false;
}
