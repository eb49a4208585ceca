/* What collect's threads ask of the scheduler. */
#pragma once

#define SCHEDULING_MOST_URGENT (-20)

/* Lets the calling thread take a CPU as soon as it wakes, without giving it a larger share. Threads that it starts
 * later inherit this. Any user may ask, but kernels before Linux 6.12 ignore it. */
void scheduling_ask_for_short_slices(void);
/* For the calling thread. It is granted to a privileged user, unless collect was started with a niceness of its own. */
void scheduling_ask_for_niceness(int niceness);
/* Gives the calling thread the niceness that the main thread has now. */
void scheduling_follow_main_thread(void);
