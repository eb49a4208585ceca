/* Eight threads share one lock, so a CPU profile shows only the work, while each of them spends seven eighths of its
 * time waiting in take_ledger_lock. With the main thread, which waits for them, that is 78% of all wall-clock time.
 *
 * Usage: contention [SECONDS] */
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#define KEPT __attribute__((noinline))
#define CLERKS 8

static pthread_mutex_t ledger = PTHREAD_MUTEX_INITIALIZER;
static double end;
static volatile unsigned long entries;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static KEPT void take_ledger_lock(void)
{
    pthread_mutex_lock(&ledger);
    entries++;
}

static KEPT void update_ledger(void)
{
    for (double done = now() + 0.005; now() < done;)
        for (int i = 0; i < 10000; i++)
            entries++;
}

static KEPT void *clerk(void *unused)
{
    while (now() < end) {
        take_ledger_lock();
        update_ledger();
        pthread_mutex_unlock(&ledger);
    }
    return unused;
}

int main(int argc, char **argv)
{
    end = now() + (argc > 1 ? strtod(argv[1], NULL) : 2);
    pthread_t threads[CLERKS];
    for (int i = 0; i < CLERKS; i++)
        pthread_create(&threads[i], NULL, clerk, NULL);
    for (int i = 0; i < CLERKS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
