/* Usage: busy_threads COUNT. So many threads all want a CPU for three seconds. */
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static pthread_barrier_t start;

static void *spin(void *unused)
{
    pthread_barrier_wait(&start);
    for (volatile unsigned long count = 1; count; count++)
        continue;
    return unused;
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    unsigned long count = strtoul(argv[1], NULL, 10);
    pthread_t thread;
    pthread_barrier_init(&start, NULL, (unsigned)count + 1);
    for (unsigned long i = 0; i < count; i++)
        if (pthread_create(&thread, NULL, spin, NULL) != 0)
            return 1;
    pthread_barrier_wait(&start);
    sleep(3);
    return 0;
}
