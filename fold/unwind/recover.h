/* One step without a usable rule: in code that has no call frame information, or whose rule needs a register that the
 * sample lacks, as a blocked thread's lacks its frame pointer. A guess is taken only where the code bears it out. */
#pragma once

#include "fold/unwind/unwinder.h"

/* `is_exact` says that the thread stands at the site, and has not called from it. */
enum step_result recover_step(const struct unwind_input *input, struct site *site, bool is_exact,
                              struct registers *registers);
enum step_result recover_by_frame_pointer(const struct unwind_input *input, struct registers *registers);
