/* Keeps 100 blocks of 100,000 bytes, frees 100 of 3,000, recurses, and does some of that in a thread. */
#include <pthread.h>
#include <stdlib.h>

#define KEPT __attribute__((noinline))

static void *volatile blocks[100];
static volatile int sink;

static KEPT void keep(void)
{
    for (int i = 0; i < 100; i++)
        blocks[i] = malloc(100000);
}

static KEPT void *churn(void *unused)
{
    for (int i = 0; i < 100; i++) {
        void *volatile block = malloc(3000);
        free(block);
    }
    return unused;
}

static KEPT void branch(int depth) // NOLINT(misc-no-recursion)
{
    for (int i = 0; i < 2 && depth; i++)
        branch(depth - 1);
    sink++;
}

int main(void)
{
    pthread_t thread;
    keep();
    branch(10);
    return pthread_create(&thread, NULL, churn, NULL) || pthread_join(thread, NULL);
}
