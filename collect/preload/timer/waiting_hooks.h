/* Hooks on the calls that a signal handler can cut short, even with SA_RESTART: see pace.h, and signal(7). */
#pragma once

/* Beforehand, because many of these may be called in a signal handler, and dlsym may not. */
void waiting_hooks_find_next(void);
