/* Measures from the inside how long a profiler holds a running thread. It reads the clock in a loop and never blocks,
 * so a gap in which it has given up the processor of its own accord was a stop.
 *
 * Usage: stalls [SECONDS] */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

#define MAX_STOPS 1000000

static double gaps[MAX_STOPS];

static double microseconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e6 + (double)time.tv_nsec / 1e3;
}

static long voluntary_switches(void)
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
}

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(int argc, char **argv)
{
    size_t count = 0;
    long switches = voluntary_switches();
    double earlier = microseconds(), before = earlier, end = before + 1e6 * (argc > 1 ? strtod(argv[1], NULL) : 2);
    while (before < end && count < MAX_STOPS) {
        /* The stop may have come just after the previous count, so the gap spans two turns. */
        long seen = voluntary_switches();
        double after = microseconds();
        if (seen != switches)
            gaps[count++] = after - earlier;
        switches = seen;
        earlier = before;
        before = after;
    }
    qsort(gaps, count, sizeof gaps[0], compare);
    fprintf(stderr, "%zu stops: median %.0f us, 90%% within %.0f us, 99%% within %.0f us\n", count, gaps[count / 2],
            gaps[count * 9 / 10], gaps[count * 99 / 100]);
    return 0;
}
