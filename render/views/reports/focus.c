#include "render/views/reports/focus.h"

#include "render/analysis/filter.h"
#include "render/analysis/pattern.h"

static const struct option_texts *patterns_of(const struct options *options)
{
    const struct filter_options *filters = options_values(options, &filter_group);
    return &filters->patterns[FILTER_FOCUS];
}

bool focus_is_given(const struct options *options)
{
    return patterns_of(options)->count;
}

uint8_t *focus_mark_frames(const struct view_input *input)
{
    const struct option_texts *texts = patterns_of(input->options);
    uint8_t *marks = memory_alloc(profile_frame_count(input->profile), 1);
    if (!texts->count)
        memset(marks, 1, profile_frame_count(input->profile));
    for (size_t i = 0; i < texts->count; i++) {
        struct error already_reported;
        struct pattern *pattern = pattern_create(texts->items[i], &already_reported);
        if (pattern)
            pattern_mark_frames(pattern, input->profile, PATTERN_NAMES_AND_PATHS, marks, 1);
        pattern_destroy(pattern);
    }
    return marks;
}
