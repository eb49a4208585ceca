/* 500 threads that all want a CPU for three seconds. */
#include <pthread.h>
#include <unistd.h>

static pthread_barrier_t start;

static void *spin(void *unused)
{
    pthread_barrier_wait(&start);
    for (volatile unsigned long count = 1; count; count++)
        continue;
    return unused;
}

int main(void)
{
    pthread_t thread;
    pthread_barrier_init(&start, NULL, 501);
    for (int i = 0; i < 500; i++)
        if (pthread_create(&thread, NULL, spin, NULL) != 0)
            return 1;
    pthread_barrier_wait(&start);
    sleep(3);
    return 0;
}
