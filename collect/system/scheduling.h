/* What collect's threads ask of the scheduler. */
#pragma once

/* Lets the calling thread take a CPU as soon as it wakes, without giving it a larger share. Threads that it starts
 * later inherit this. Any user may ask, but kernels before Linux 6.12 ignore it. */
void scheduling_ask_for_short_slices(void);
