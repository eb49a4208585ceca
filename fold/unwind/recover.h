/* One step without a usable rule: in code that has no call frame information, or wrong information, or whose rule needs
 * a register that the sample lacks, as a blocked thread's lacks its frame pointer. A step is taken only if the return
 * address that it finds follows a call, and that call can have led to this code. */
#pragma once

#include "fold/unwind/unwinder.h"

/* `is_exact` says that the thread stands at the site, and has not called from it. On any result but STEP_DONE the
 * registers are left as they were. */
enum step_result recover_step(const struct unwind_input *input, struct site *site, bool is_exact,
                              struct registers *registers);
/* Two of its ways. The first needs sites_tracer. */
enum step_result recover_by_code(const struct unwind_input *input, struct site *site, bool is_exact,
                                 struct registers *registers);
enum step_result recover_by_frame_pointer(const struct unwind_input *input, struct registers *registers);
/* For a thread that stands in code that cannot be read: whether the frame record that holds the return address
 * `recorded` is that function's. If it is its caller's, the link register alone names that caller. */
bool recover_record_is_own(const struct unwind_input *input, struct site *site, const struct registers *registers,
                           uint64_t recorded);

/* Whether the address follows a call in code that can be read. */
bool recover_is_return_address(const struct unwind_input *input, uint64_t address);
/* The step out of code that has not touched the stack, if a return address is on top of that. */
bool recover_from_top_of_stack(const struct unwind_input *input, struct registers *registers);
