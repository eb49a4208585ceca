/* Decides when a thread is sampled.
 *
 * A timer on the thread's CPU clock never disturbs a system call, but the kernel looks at it only on its own tick. Work
 * that repeats in step with that tick would always be caught at the same point. A timer on the wall clock can fire at
 * any instant, but would make a wait fail with EINTR. So a thread has both, and takes its samples from one at a time:
 *
 *                   50 ms of CPU time in which it only computes and sleeps
 *     on the tick   ------------------------------------------------------>   off the tick: at random points
 *                   <------------------------------------------------------   of its CPU time, by the wall clock
 *                   it is about to make another call that may wait
 *
 * The hooks in waiting_hooks.c tell of those calls beforehand. A thread that waits past them, by a bare system call, is
 * given away by its context switches, and stays on the tick. All functions are for the calling thread. */
#pragma once

#include <signal.h>
#include <stdbool.h>

/* False where the thread got no timer. */
bool pace_start(void);
void pace_stop(void);

bool pace_owns(const siginfo_t *info);
/* For each such signal. True where a sample is due. */
bool pace_advance(const siginfo_t *info);

/* These keep errno. */
void pace_before_wait(void);
void pace_before_sleep(void);
void pace_after_sleep(void);
