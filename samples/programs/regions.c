/* Works before, inside and after a region. Each part spends 0.2 s and loses 1000 bytes. The region also allocates 500
 * bytes that only a block from before it points to. */
#include <errno.h>
#include <stdlib.h>
#include <time.h>

#include "../../collect/preload/flamepipe.h"

static void *volatile seen;
static void **volatile holder;

__attribute__((noinline)) static void work(void)
{
    seen = malloc(1000);
    seen = NULL;
    for (clock_t end = clock() + CLOCKS_PER_SEC / 5; clock() < end;)
        for (volatile int i = 0; i < 20000; i++)
            continue;
}

__attribute__((noinline)) static void before(void)
{
    work();
    holder = calloc(1, sizeof *holder);
}

__attribute__((noinline)) static void inside(void)
{
    work();
    *holder = malloc(500);
}

__attribute__((noinline)) static void after(void)
{
    work();
    errno = 0;
}

int main(void)
{
    before();
    errno = EDOM;
    flamepipe_start();
    if (errno != EDOM)
        return 1;
    inside();
    flamepipe_stop();
    after();
    return 0;
}
