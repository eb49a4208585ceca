#include "render/views/reports/row_limits.h"

#include <math.h>

struct row_limits_options {
    uint64_t count;
    double fraction;
};

static const struct option_spec specs[] = {
    {.name = "nodecount",
     .type = OPTION_INTEGER,
     .offset = offsetof(struct row_limits_options, count),
     .argument = "N",
     .help = "show at most N entries; 0 for all"},
    {.name = "nodefraction",
     .type = OPTION_NUMBER,
     .offset = offsetof(struct row_limits_options, fraction),
     .argument = "F",
     .help = "leave out entries below this fraction of the total, such as 0.005",
     .max = 1},
    {0},
};

const struct option_group row_limits_group = {
    .title = "Reports", .specs = specs, .size = sizeof(struct row_limits_options)};

uint64_t row_limits_weight(const struct profile *profile, double fraction)
{
    long double least = ceill((long double)profile_total_weight(profile) * fraction * (1 - 1e-12L));
    return least < 1 ? 1 : (uint64_t)least;
}

struct row_limits row_limits_of(const struct view_input *input, size_t default_count, double default_fraction)
{
    const struct row_limits_options *options = options_values(input->options, &row_limits_group);
    bool has_count = options_given(input->options, "nodecount");
    size_t count = has_count ? options->count : default_count;
    /* Whoever asks for a number of entries wants that many. */
    double fraction = options_given(input->options, "nodefraction") ? options->fraction
                      : has_count                                   ? 0
                                                                    : default_fraction;
    return (struct row_limits){count ? count : SIZE_MAX, row_limits_weight(input->profile, fraction)};
}
