/* One step of unwinding, out of generated code. */
#pragma once

#include "fold/unwind/unwinder.h"

/* See `step` in fold/unwind/generated.h. */
enum step_result leave_frame(const struct unwind_input *input, struct site_frame *frame, bool is_exact,
                             struct registers *registers);
/* For a site in a chain of frame pointers: whether that may have passed over its caller. */
bool leave_may_skip_caller(const struct sites *sites, const struct site *site);
