/* A library for `unruly load`. Built twice with -shared -fPIC and different -DWORK=NAME -DFRAME=BYTES, it gives two
 * libraries that take turns at the same addresses with other names and other frames. */
#include <stdlib.h>
#include <time.h>

#ifndef WORK
#define WORK plugin_work
#define FRAME 200
#endif

int run(void);
void WORK(void);

static void *volatile kept;

/* Keeps FRAME bytes, and spends 0.15 s in libc and the kernel. */
__attribute__((noinline)) void WORK(void)
{
    volatile char frame[FRAME];
    frame[0] = 0;
    kept = malloc(FRAME);
    for (clock_t end = clock() + CLOCKS_PER_SEC * 15 / 100; clock() < end;)
        frame[0]++;
}

int run(void)
{
    WORK();
    return kept == NULL;
}
