/* Keeps 100 blocks of 4 KiB, and 10 of 64 KiB in a second thread. Frees 1 MiB at its peak, and 50 small blocks at once.
 */
#include <pthread.h>
#include <stdlib.h>

static void *volatile block;

static void keep_small(void)
{
    for (int i = 0; i < 100; i++)
        block = malloc(4096);
}

static void *keep_large(void *unused)
{
    for (int i = 0; i < 10; i++)
        block = malloc(65536);
    return unused;
}

static void reach_peak(void)
{
    block = malloc(1 << 20);
    free(block);
}

static void churn(void)
{
    for (int i = 0; i < 50; i++) {
        block = malloc(32);
        free(block);
    }
}

int main(void)
{
    pthread_t thread;
    keep_small();
    pthread_create(&thread, NULL, keep_large, NULL);
    pthread_join(thread, NULL);
    reach_peak();
    churn();
    return 0;
}
