/* A program whose profile is known, in the shapes that break unwinders. Of its CPU time it spends
 *
 *     30% at the bottom of a recursion 300 deep     (descend)
 *     20% in a callback from libc's qsort           (compare)
 *     15% in a function inlined into its caller     (mix, in blend)
 *     10% in each of two threads                    (worker)
 *     15% in a forked child                         (child)
 *
 * Each part watches its thread's CPU clock, so the shares hold on a busy machine. Usage: split [SECONDS] */
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))
#define INLINED static inline __attribute__((always_inline))

static double seconds = 2;
static volatile uint64_t sink;

static double cpu_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

INLINED void burn(double share)
{
    double end = cpu_time() + share * seconds;
    uint64_t state = sink;
    while (cpu_time() < end)
        for (int i = 0; i < 200000; i++)
            state = (state ^ (state >> 29)) * 0x9e3779b97f4a7c15U + 1;
    sink = state;
}

static KEPT void descend(int depth) // NOLINT(misc-no-recursion)
{
    if (depth)
        descend(depth - 1);
    else
        burn(0.30);
    sink++;
}

static KEPT int compare(const void *a, const void *b)
{
    burn(0.20);
    return *(const int *)a - *(const int *)b;
}

static KEPT void sort_pair(void)
{
    int pair[] = {2, 1};
    qsort(pair, 2, sizeof pair[0], compare);
    sink += (uint64_t)pair[0];
}

INLINED void mix(void)
{
    burn(0.15);
}

static KEPT void blend(void)
{
    mix();
}

static KEPT void *worker(void *unused)
{
    burn(0.10);
    return unused;
}

static KEPT void child(void)
{
    burn(0.15);
    _exit(0);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        seconds = strtod(argv[1], NULL);
    pid_t pid = fork();
    if (pid == 0)
        child();
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, worker, NULL);
    descend(300);
    sort_pair();
    blend();
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    return waitpid(pid, NULL, 0) == pid ? 0 : 1;
}
