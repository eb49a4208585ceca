/* Code that a runtime has generated, and that a row of the table of runtimes has a description of. The row owns it,
 * puts it into address spaces, and replaces its sites by named ones after unwinding. */
#pragma once

#include "fold/unwind/machine.h"
#include "formats/core/map.h"

struct site_frame;
struct unwind_input;

struct generated_code {
    uint64_t start, end;
    bool hides_frame_pointer; /* code of this runtime uses that register for other things */
    /* Whether a return address may follow the byte at this offset. */
    bool (*ends_call)(const struct generated_code *code, const struct arch *arch, uint64_t offset);
    /* Turns the frame's registers into its caller's, or leaves them. It may give the frame a more telling site. */
    enum step_result (*step)(const struct unwind_input *input, struct site_frame *frame, bool is_exact,
                             struct registers *registers);
    struct map sites; /* by offset; the owner releases it */
};
