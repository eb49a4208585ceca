/* Gives a thread a stack for the library's signal handlers. The kernel's signal frame alone takes from 1 to 11 KiB,
 * which a small thread stack or a fiber may not have left.
 *
 * A thread has only one such stack, so sigaltstack is hooked. The program sees only what it has set itself, and gets
 * its own wherever that is large enough for a handler of ours on top of one of its own. */
#pragma once

#include "collect/preload/core/ranges.h"

/* For the calling thread. Without memory, it goes on without one. */
void signal_stack_init(void);
void signal_stack_deinit(void);
/* Empty where the thread has none. */
struct range signal_stack_extent(void);
