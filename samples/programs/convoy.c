/* A server with two planted faults, which it logs as they happen. Seven workers answer requests from a cache that one
 * mutex guards.
 *
 *   A stall    Every second an eighth thread, the janitor, takes the mutex for 200 ms in compact_cache, and all stop.
 *   A convoy   One request in six is a miss, and fetch_from_origin waits 20 ms for its answer with the mutex held.
 *
 * The log goes to standard error when the server ends. Times are in seconds since its start:
 *
 *     stall START LENGTH          each compaction
 *     waited START LENGTH         each wait for the mutex of more than 100 ms
 *     thread TID RUN QUEUED COUNT the kernel's sums: time on a CPU, time waiting for one, and the number of such waits
 *
 * Usage: convoy [SECONDS] */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))
#define WORKERS 7
#define STALL 0.2

static pthread_mutex_t cache = PTHREAD_MUTEX_INITIALIZER;
static double start, duration;
static _Thread_local volatile unsigned long work;
static FILE *log_file;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9 - start;
}

static inline __attribute__((always_inline)) void compute(double seconds)
{
    for (double done = now() + seconds; now() < done;)
        for (int i = 0; i < 10000; i++)
            work++;
}

static void log_sums(void)
{
    char line[128];
    FILE *file = fopen("/proc/thread-self/schedstat", "re");
    if (!file)
        return;
    if (fgets(line, sizeof line, file)) {
        char *rest = line;
        double run = strtod(rest, &rest), queued = strtod(rest, &rest), count = strtod(rest, &rest);
        fprintf(log_file, "thread %d %.6f %.6f %.0f\n", gettid(), run / 1e9, queued / 1e9, count);
    }
    fclose(file);
}

static KEPT void lock_cache(void)
{
    double asked = now();
    pthread_mutex_lock(&cache);
    if (now() - asked > 0.1)
        fprintf(log_file, "waited %.4f %.4f\n", asked, now() - asked);
}

static KEPT void read_request(unsigned *seed)
{
    usleep(20000 + (unsigned)rand_r(seed) % 20000);
    work++;
}

static KEPT void fetch_from_origin(void)
{
    usleep(20000);
    work++;
}

static KEPT void look_up(unsigned *seed)
{
    lock_cache();
    if (rand_r(seed) % 6 == 0)
        fetch_from_origin();
    pthread_mutex_unlock(&cache);
    work++;
}

static KEPT void write_reply(void)
{
    compute(0.001);
}

static KEPT void *serve(void *seed)
{
    pthread_setname_np(pthread_self(), "worker");
    while (now() < duration) {
        read_request(seed);
        look_up(seed);
        write_reply();
    }
    log_sums();
    return NULL;
}

static KEPT void compact_cache(void)
{
    compute(STALL);
}

static KEPT void *keep_house(void *unused)
{
    pthread_setname_np(pthread_self(), "janitor");
    for (int second = 0; second + 0.5 + STALL < duration; second++) {
        double early = second + 0.5 - now();
        usleep(early > 0 ? (unsigned)(early * 1e6) : 0);
        lock_cache();
        double began = now();
        compact_cache();
        fprintf(log_file, "stall %.4f %.4f\n", began, now() - began);
        pthread_mutex_unlock(&cache);
    }
    log_sums();
    return unused;
}

int main(int argc, char **argv)
{
    char *text;
    size_t size;
    start = now();
    duration = argc > 1 ? strtod(argv[1], NULL) : 4;
    log_file = open_memstream(&text, &size);
    if (!log_file)
        return 1;
    pthread_t threads[WORKERS + 1];
    unsigned seeds[WORKERS];
    for (unsigned i = 0; i < WORKERS; i++) {
        seeds[i] = i;
        pthread_create(&threads[i], NULL, serve, &seeds[i]);
    }
    pthread_create(&threads[WORKERS], NULL, keep_house, NULL);
    for (int i = 0; i <= WORKERS; i++)
        pthread_join(threads[i], NULL);
    fclose(log_file);
    fputs(text, stderr);
    free(text);
    return 0;
}
