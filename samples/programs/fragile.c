/* A program that notices a careless profiler. Its threads go back and forth between computing and the calls that a stop
 * disturbs, and it checks that no call fails with EINTR, no transfer is short or garbled, and no signal is lost. It
 * writes "ready" to standard error, runs for the given time or until SIGTERM, and exits with 1 after naming any fault.
 *
 * Usage: fragile [SECONDS [CHECK...]]     The checks are waits, signals, pipe, socket and devices; by default, all. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#define BLOCK_WORDS (1 << 17)
#define BLOCK_BYTES ((ssize_t)(BLOCK_WORDS * sizeof(uint64_t)))

static atomic_bool finished;
static atomic_int faults;
static atomic_long signals_handled;
static volatile long sink;

static void check(bool holds, const char *what)
{
    if (!holds && faults++ < 10)
        fprintf(stderr, "fault: %s\n", what);
}

static void compute(void)
{
    for (int i = 0; i < 30000; i++)
        sink = i;
}

static void *check_waits(void *unused)
{
    int epoll = epoll_create1(0);
    sigset_t never;
    sigemptyset(&never);
    sigaddset(&never, SIGUSR2);
    while (!finished) {
        struct epoll_event event;
        compute();
        check(epoll_wait(epoll, &event, 1, 1) == 0, "epoll_wait was interrupted");
        for (int i = 0; i < 20; i++)
            check(sigtimedwait(&never, NULL, &(struct timespec){0, 1000}) < 0 && errno == EAGAIN,
                  "sigtimedwait was interrupted");
    }
    return unused;
}

static void count_signal(int signal)
{
    (void)signal;
    signals_handled++;
}

static void *check_signals(void *unused)
{
    signal(SIGRTMIN, count_signal);
    for (long sent = 1; !finished; sent++) {
        check(raise(SIGRTMIN) == 0 && signals_handled == sent, "a signal was lost");
        if (sent % 2000 == 0)
            usleep(2000);
    }
    return unused;
}

struct channel {
    int fds[2];
    bool is_socket;
};

static ssize_t receive(const struct channel *channel, char *block)
{
    if (channel->is_socket)
        return recv(channel->fds[0], block, BLOCK_BYTES, MSG_WAITALL);
    ssize_t size = 0, count = 1;
    for (; size < BLOCK_BYTES && count > 0; size += count)
        count = read(channel->fds[0], block + size, (size_t)(BLOCK_BYTES - size));
    return size;
}

static void *receive_blocks(void *context)
{
    uint64_t *block = malloc(BLOCK_BYTES), next = 0;
    for (ssize_t size; block && (size = receive(context, (char *)block)) != 0;) {
        check(size == BLOCK_BYTES, "a recv was short");
        bool in_order = true;
        for (size_t i = 0; i < BLOCK_WORDS; i++)
            in_order &= block[i] == next++;
        check(in_order, "the data was garbled");
        usleep(2000);
    }
    free(block);
    return NULL;
}

static void send_blocks(struct channel *channel)
{
    pthread_t receiver;
    pthread_create(&receiver, NULL, receive_blocks, channel);
    uint64_t *block = malloc(BLOCK_BYTES), next = 0;
    for (bool whole = true; block && !finished; whole = !whole) {
        for (size_t i = 0; i < BLOCK_WORDS; i++)
            block[i] = next++;
        struct iovec parts[] = {{block, 1000}, {NULL, 0}, {(char *)block + 1000, BLOCK_BYTES - 1000}};
        ssize_t size = whole ? write(channel->fds[1], block, BLOCK_BYTES) : writev(channel->fds[1], parts, 3);
        check(size == BLOCK_BYTES, "a write was short");
    }
    free(block);
    close(channel->fds[1]);
    pthread_join(receiver, NULL);
}

static void *check_pipe(void *unused)
{
    struct channel channel = {.is_socket = false};
    check(pipe(channel.fds) == 0, "no pipe");
    send_blocks(&channel);
    return unused;
}

static void *check_socket(void *unused)
{
    struct channel channel = {.is_socket = true};
    check(socketpair(AF_UNIX, SOCK_STREAM, 0, channel.fds) == 0, "no socket");
    send_blocks(&channel);
    return unused;
}

static void *check_devices(void *unused)
{
    static char block[BLOCK_BYTES];
    int zero = open("/dev/zero", O_RDONLY);
    while (!finished) {
        check(getrandom(block, sizeof block, 0) == BLOCK_BYTES, "getrandom was short");
        check(read(zero, block, sizeof block) == BLOCK_BYTES, "a read of /dev/zero was short");
        check(!block[0] && memcmp(block, block + 1, sizeof block - 1) == 0, "/dev/zero gave more than zeros");
        usleep(5000);
    }
    return unused;
}

static bool is_asked(const char *name, int argc, char **argv)
{
    for (int i = 2; i < argc; i++)
        if (strcmp(argv[i], name) == 0)
            return true;
    return argc <= 2;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void *(*run)(void *);
    } checks[] = {{"waits", check_waits},
                  {"signals", check_signals},
                  {"pipe", check_pipe},
                  {"socket", check_socket},
                  {"devices", check_devices}};
    sigset_t end;
    sigemptyset(&end);
    sigaddset(&end, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &end, NULL);

    pthread_t threads[sizeof checks / sizeof checks[0]];
    size_t count = 0;
    for (size_t i = 0; i < sizeof checks / sizeof checks[0]; i++)
        if (is_asked(checks[i].name, argc, argv))
            pthread_create(&threads[count++], NULL, checks[i].run, NULL);
    fputs("ready\n", stderr);
    long long duration = (long long)(1e9 * (argc > 1 ? strtod(argv[1], NULL) : 2));
    check(sigtimedwait(&end, NULL, &(struct timespec){duration / 1000000000, duration % 1000000000}) > 0 ||
              errno == EAGAIN,
          "the main thread was interrupted");
    finished = true;
    while (count)
        pthread_join(threads[--count], NULL);
    return faults ? 1 : 0;
}
