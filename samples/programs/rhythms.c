/* Programs whose rhythm misleads a sampler. Each works in first_half and second_half by turns.
 *
 * Usage: rhythms SECONDS periodic NS   both halves once every NS nanoseconds, by the clock
 *        rhythms SECONDS sleeping NS   the same in the first half of each period, and asleep in the second
 *        rhythms SECONDS calls ROUNDS  ROUNDS of a short loop in each half, then a system call
 *
 * The first two print the percentage of the work that was done in first_half, which on a busy machine may not be 50.
 * The third prints the percentage of with_calls that the calls take, as measured by leaving them out. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noinline, aligned(64)))
#define INLINED static inline __attribute__((always_inline))

static volatile unsigned long sink;

static long read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000L + now.tv_nsec;
}

/* Each step waits for the one before, so the time does not depend on what ran earlier. Returns how often it worked. */
INLINED long work(long rounds, long end, unsigned long factor)
{
    long count = 0;
    do {
        unsigned long value = sink;
        for (long i = 0; i < rounds; i++)
            value = value * value + factor;
        sink = value;
        count++;
    } while (end && read_clock(CLOCK_MONOTONIC) < end);
    return count;
}

static KEPT long first_half(long rounds, long end)
{
    return work(rounds, end, 1);
}

static KEPT long second_half(long rounds, long end)
{
    return work(rounds, end, 3);
}

static KEPT void call_kernel(void)
{
    syscall(SYS_getppid);
    sink++;
}

static void follow_clock(long duration, long period, long busy)
{
    long first = 0, second = 0;
    while (read_clock(CLOCK_PROCESS_CPUTIME_ID) < duration) {
        long start = (read_clock(CLOCK_MONOTONIC) / period) * period;
        for (long end = start + 500000000; start < end; start += period) {
            first += first_half(500, start + busy / 2);
            second += second_half(500, start + busy);
            struct timespec next = {(start + period) / 1000000000, (start + period) % 1000000000};
            if (busy < period)
                clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &next, NULL);
        }
    }
    printf("%.1f\n", 100 * (double)first / (double)(first + second));
}

static KEPT void with_calls(long rounds, long count)
{
    while (count--) {
        first_half(rounds, 0);
        second_half(rounds, 0);
        call_kernel();
    }
}

static KEPT void without_calls(long rounds, long count)
{
    while (count--) {
        first_half(rounds, 0);
        second_half(rounds, 0);
    }
}

static void make_calls(long duration, long rounds)
{
    long count = 10000000 / (rounds + 100), with = 0, without = 0;
    while (with < duration) {
        long start = read_clock(CLOCK_THREAD_CPUTIME_ID);
        with_calls(rounds, count);
        long middle = read_clock(CLOCK_THREAD_CPUTIME_ID);
        without_calls(rounds, count / 4);
        with += middle - start;
        without += 4 * (read_clock(CLOCK_THREAD_CPUTIME_ID) - middle);
    }
    printf("%.1f\n", 100 * (double)(with - without) / (double)with);
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    long duration = (long)(strtod(argv[1], NULL) * 1e9), number = strtol(argv[3], NULL, 10);
    if (strcmp(argv[2], "calls") == 0)
        make_calls(duration, number);
    else
        follow_clock(duration, number, strcmp(argv[2], "sleeping") == 0 ? number / 2 : number);
    return 0;
}
