/* The calling thread's stack, without frame pointers. The compiler's unwinder interprets the tables anew for every
 * frame, which is too slow for every malloc, so it is left only the stacks that cached rules cannot walk.
 *
 * Call these without the process lock: an older libc's search takes the loader's. */
#pragma once

#include "collect/preload/protocol.h"

struct backtrace {
    _Alignas(64) _Atomic bool taken;
    size_t count;
    uint64_t frames[SHARED_MAX_FRAMES]; /* return addresses, innermost first, without the library's own */
};

/* Borrowed from a pool, since a thread's stack may be too small for it. */
struct backtrace *backtrace_take(void);
void backtrace_release(struct backtrace *backtrace);
/* Once code has been unmapped. */
void backtrace_forget_rules(void);
void backtrace_after_fork(void);
