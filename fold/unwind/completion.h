/* The outer frames of a stack that goes beyond its copy. */
#pragma once

#include "fold/unwind/unwinder.h"

struct completion *completion_create(void);
void completion_destroy(struct completion *completion);

/* Notes what a whole stack, from `first` on, says of its thread's base and of the start-up code below that. */
void completion_learn(const struct unwind_input *input, const struct site_list *frames, size_t first);
/* Appends the callers of the last frame, if it can have no others. */
bool completion_finish(const struct unwind_input *input, struct site_list *frames);
/* Where the last frame is in the C library's start-up code, appends the frames below it, if they are known. */
void completion_add_start_up(const struct unwind_input *input, struct site_list *frames);
