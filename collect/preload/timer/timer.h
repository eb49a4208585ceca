/* Samples each thread by timers of its own (pace.h). The handler copies the registers and the stack, as the kernel
 * does for perf_event, and fold unwinds them: unwinding at an arbitrary instruction could crash the program. */
#pragma once

#include <signal.h>
#include <stdbool.h>

/* For the first thread, and for each of the others. */
void timer_start(void);
void timer_begin_thread(void);
void timer_end_thread(void);
void timer_after_fork(void);
/* From the SIGPROF handler. False where the signal is not from one of these timers. */
bool timer_handle(const siginfo_t *info, void *context);
