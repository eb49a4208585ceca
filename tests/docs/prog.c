/* The manual's ./prog, which must give every mode something to show. It holds memory and leaks none, computes inside a
 * region, and sleeps past one heap snapshot. Link it with samples/programs/orders.c, built with -Dmain=orders_main. */
#include <stdlib.h>
#include <unistd.h>

#include "collect/preload/flamepipe.h"

int orders_main(int argc, char **argv);

static void *volatile held;

int main(void)
{
    char *arguments[] = {"orders", "10", NULL};
    held = malloc((size_t)8 << 20);
    flamepipe_start();
    int status = orders_main(2, arguments);
    usleep(600000);
    flamepipe_stop();
    return status;
}
