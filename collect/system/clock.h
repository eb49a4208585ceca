/* Times, as nanoseconds in 64 bits. All of it is safe in a signal handler, so the preloaded library uses it too. */
#pragma once

#include <stdint.h>
#include <sys/time.h>
#include <time.h>

#define NS_PER_SECOND UINT64_C(1000000000)
#define NS_PER_MS UINT64_C(1000000)

static inline uint64_t clock_read(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

static inline uint64_t clock_of_timeval(struct timeval time)
{
    return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_usec * 1000;
}

static inline uint64_t clock_of_seconds(double seconds)
{
    return (uint64_t)(seconds * NS_PER_SECOND);
}

static inline struct timespec clock_to_timespec(uint64_t time)
{
    return (struct timespec){(time_t)(time / NS_PER_SECOND), (long)(time % NS_PER_SECOND)};
}

/* 0 for a counter that has started again, as a leader's do after an exec in another thread. */
static inline uint64_t counter_growth(uint64_t before, uint64_t after)
{
    return after > before ? after - before : 0;
}
