/* deep MODE: stacks that one copy does not hold. Each mode runs for 0.3 s of CPU time, and its stacks start at main.
 *
 *     buffer   in two threads, a 32 KiB buffer that is barely used:  handle_request;parse
 *     descent  a recursion 256 KiB deep, from two callers in turn:   from_left;descend...;left_LEVEL%2
 *     twins    the same, but the callers' frames have one size, so that a cut stack cannot tell them apart
 */
#include <pthread.h>
#include <string.h>
#include <time.h>

#define FRAME __attribute__((noinline)) static
#define KEEP(buffer) __asm__ volatile("" : : "r"(buffer) : "memory")
#define WORK(name, rounds)                                                                                             \
    FRAME void name(void)                                                                                              \
    {                                                                                                                  \
        for (int i = 0; i < (rounds); i++)                                                                             \
            sink += __LINE__;                                                                                          \
    }

enum {
    LEVELS = 256
};

static volatile long sink;

WORK(parse, 1000000)
WORK(left_0, 50000)
WORK(left_1, 50000)
WORK(right_0, 50000)
WORK(right_1, 50000)

static int has_time(void)
{
    return clock() < CLOCKS_PER_SEC * 3 / 10;
}

FRAME void handle_request(void)
{
    char buffer[32768];
    strcpy(buffer, "GET /");
    KEEP(buffer);
    parse();
    KEEP(buffer);
}

/* The call goes through a pointer, so the code does not show who makes it. */
FRAME void *serve(void *unused)
{
    static void (*volatile handler)(void) = handle_request;
    while (has_time())
        handler();
    return unused;
}

/* The leaf's name says where the recursion came from, and whether its depth is odd. */
#define DESCENT(name, size)                                                                                            \
    FRAME void name(int is_right, int level)                                                                           \
    {                                                                                                                  \
        char node[size];                                                                                               \
        memset(node, level, sizeof node);                                                                              \
        KEEP(node);                                                                                                    \
        static void (*const leaves[2][2])(void) = {{left_0, left_1}, {right_0, right_1}};                              \
        leaves[is_right][level % 2]();                                                                                 \
        if (level < LEVELS)                                                                                            \
            name(is_right, level + 1);                                                                                 \
        KEEP(node);                                                                                                    \
    }
DESCENT(descend, 1000)      // NOLINT(misc-no-recursion)
DESCENT(descend_twin, 1016) // NOLINT(misc-no-recursion)

#define CALLER(name, callee, is_right, size)                                                                           \
    FRAME void name(void)                                                                                              \
    {                                                                                                                  \
        char own[size];                                                                                                \
        KEEP(own);                                                                                                     \
        callee(is_right, 1);                                                                                           \
        KEEP(own);                                                                                                     \
    }
CALLER(from_left, descend, 0, 100)
CALLER(from_right, descend, 1, 300)
CALLER(from_left_twin, descend_twin, 0, 100)
CALLER(from_right_twin, descend_twin, 1, 100)

int main(int count, char **arguments)
{
    const char *mode = count > 1 ? arguments[1] : "";
    if (strcmp(mode, "buffer") == 0) {
        pthread_t other;
        pthread_create(&other, NULL, serve, NULL);
        serve(NULL);
        return pthread_join(other, NULL);
    }
    /* Some samples must show where main's frame is. */
    while (clock() < CLOCKS_PER_SEC / 25)
        parse();
    while (strcmp(mode, "descent") == 0 && has_time()) {
        from_left();
        from_right();
    }
    while (strcmp(mode, "twins") == 0 && has_time()) {
        from_left_twin();
        from_right_twin();
    }
    return 0;
}
