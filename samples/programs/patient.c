/* Computes for a long while before each of the calls that a signal would cut short. Exits with 1 if one was. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#define CHECK(condition) (compute(), faults += !(condition) && fputs("fault: " #condition "\n", stderr) >= 0)

static volatile unsigned long sink;
static int faults;

static void compute(void)
{
    for (clock_t end = clock() + CLOCKS_PER_SEC * 7 / 100; clock() < end;)
        for (int i = 0; i < 100000; i++)
            sink++;
}

static struct timespec *soon(struct timespec *time)
{
    clock_gettime(CLOCK_REALTIME, time);
    time->tv_nsec += 3000000;
    time->tv_sec += time->tv_nsec / 1000000000;
    time->tv_nsec %= 1000000000;
    return time;
}

int main(void)
{
    static char block[16 << 20];
    struct timespec time = {0, 3000000};
    struct timeval limit = {0, 3000};
    int pair[2], zero = open("/dev/zero", O_RDONLY);
    socketpair(AF_UNIX, SOCK_STREAM, 0, pair);
    setsockopt(pair[0], SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    sigset_t none;
    sigemptyset(&none);
    sem_t never;
    sem_init(&never, 0, 0);

    CHECK(nanosleep(&time, NULL) == 0);
    CHECK(usleep(3000) == 0);
    CHECK(poll(NULL, 0, 3) == 0);
    CHECK(select(0, NULL, NULL, NULL, &limit) == 0);
    CHECK(epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, 3) == 0);
    CHECK(sigtimedwait(&none, NULL, &time) < 0 && errno == EAGAIN);
    CHECK(sem_timedwait(&never, soon(&time)) < 0 && errno == ETIMEDOUT);
    CHECK(recv(pair[0], block, 1, 0) < 0 && errno == EAGAIN);
    CHECK(read(zero, block, sizeof block) == sizeof block);
    return faults != 0;
}
