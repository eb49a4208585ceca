/* moved_text [FILE]: copies its code into anonymous memory at the same address, as programs do to get huge pages. Then
 * it creates FILE, and spins in main;after_move until it is ended, or without FILE for 0.2 s. */
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#define PAGE 4096

static volatile long sink;

__attribute__((noinline, section("moved"), aligned(PAGE))) static void after_move(void)
{
    for (int i = 0; i < 1000000; i++)
        sink++;
}
/* Nothing else shares the page. */
__asm__(".pushsection moved, \"ax\"; .subsection 1; .balign 4096; .popsection");

int main(int count, char **arguments)
{
    static char copy[PAGE];
    void *page = (void *)after_move;
    memcpy(copy, page, PAGE);
    if (mmap(page, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != page)
        return 1;
    memcpy(page, copy, PAGE);
    if (mprotect(page, PAGE, PROT_READ | PROT_EXEC) != 0 || (count > 1 && creat(arguments[1], 0600) < 0))
        return 1;
    while (clock() < (count > 1 ? 60 * CLOCKS_PER_SEC : CLOCKS_PER_SEC / 5))
        after_move();
    return 0;
}
