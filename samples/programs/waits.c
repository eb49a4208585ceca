/* Threads that each spend the whole run in one way: five in a different wait, one computing, and one that computes and
 * naps by turns. The main thread sleeps. It writes "ready" to standard error once they have started, and at the end the
 * nanoseconds that the naps took.
 *
 * Usage: waits [SECONDS [IDLE_THREADS]] */
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))

static int silent_pipe[2];
static sem_t never_posted;
static pthread_barrier_t started;
static volatile long sink;
static atomic_llong napped;

static long long now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static KEPT void in_read(void)
{
    char byte;
    sink = read(silent_pipe[0], &byte, 1);
}

static KEPT void in_poll(void)
{
    sink = poll(&(struct pollfd){.fd = silent_pipe[0], .events = POLLIN}, 1, -1);
}

static KEPT void in_epoll(void)
{
    struct epoll_event event;
    sink = epoll_wait(epoll_create1(0), &event, 1, -1);
}

static KEPT void in_semaphore(void)
{
    sink = sem_wait(&never_posted);
}

static KEPT void in_pause(void)
{
    sink = pause();
}

static KEPT void idle(void)
{
    sink = sem_wait(&never_posted) + 1;
}

static KEPT void compute(long long nanoseconds)
{
    for (long long end = now() + nanoseconds; now() < end;)
        for (int i = 0; i < 10000; i++)
            sink = i;
}

static KEPT void always_busy(void)
{
    for (;;)
        compute(1000000);
}

static KEPT void nap(void)
{
    long long start = now();
    usleep(17000);
    napped += now() - start;
}

static KEPT void half_busy(void)
{
    for (;;) {
        compute(17000000);
        nap();
    }
}

static void *start_thread(void *way)
{
    pthread_barrier_wait(&started);
    ((void (*)(void))way)();
    sink++;
    return NULL;
}

int main(int argc, char **argv)
{
    void (*const ways[])(void) = {in_read, in_poll, in_epoll, in_semaphore, in_pause, always_busy, half_busy};
    unsigned way_count = sizeof ways / sizeof ways[0];
    unsigned count = way_count + (argc > 2 ? (unsigned)strtoul(argv[2], NULL, 10) : 0);
    long long duration = (long long)(1e9 * (argc > 1 ? strtod(argv[1], NULL) : 2));
    if (pipe(silent_pipe) != 0 || sem_init(&never_posted, 0, 0) != 0)
        return 1;
    pthread_barrier_init(&started, NULL, count + 1);
    for (unsigned i = 0; i < count; i++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, start_thread, (void *)(i < way_count ? ways[i] : idle)) != 0)
            return 1;
    }
    pthread_barrier_wait(&started);
    fputs("ready\n", stderr);
    nanosleep(&(struct timespec){duration / 1000000000, duration % 1000000000}, NULL);
    fprintf(stderr, "napped %lld\n", (long long)napped);
    return 0;
}
