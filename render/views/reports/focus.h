/* For the reports that list the functions which --focus names, rather than all that share a stack with them. */
#pragma once

#include "render/views/view.h"

bool focus_is_given(const struct options *options);
/* By frame, whether --focus matches it; without --focus all match. The caller frees it. */
uint8_t *focus_mark_frames(const struct view_input *input) __attribute__((returns_nonnull));
