/* Loses known amounts of memory, and keeps other memory in every place that a leak check must search.
 *
 * Usage: leaky CASE...
 *   list      loses 100 nodes of 24 bytes, each with 40 bytes of text: 6400
 *   cycle     loses a ring of 10 nodes: 240
 *   interior  keeps 1000 bytes by a pointer into them, and loses 64 that only a pointer past their end remembers
 *   threads   4 threads lose 300 bytes each, and end or stay blocked: 1200
 *   roots     keeps blocks in a global, in thread-local storage, in a key, in the environment and in a mapping
 *   realloc   grows a block to 5000 bytes and loses it
 *   big       loses 1 MiB
 *   fork      a child loses 77 bytes
 *   exit      calls exit from a function whose stack holds a block
 *   _exit, abort */
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

struct node {
    struct node *next;
    char *text;
    size_t number;
};

static void *volatile last_seen;
static char *volatile in_global, *volatile inside, *volatile past_end;
static _Thread_local void *volatile in_thread;
static sem_t ready;

static void *must(void *block)
{
    if (!block)
        abort();
    return block;
}

/* Keeps the compiler from leaving the allocation out. */
static void lose(void *block)
{
    last_seen = block;
    last_seen = NULL;
}

NOINLINE static void lose_list(void)
{
    struct node *head = NULL;
    for (size_t i = 0; i < 100; i++) {
        struct node *node = must(malloc(sizeof *node));
        *node = (struct node){head, calloc(1, 40), i};
        head = node;
    }
    lose(head);
}

NOINLINE static void lose_cycle(void)
{
    struct node *first = must(calloc(1, sizeof *first)), *last = first;
    for (int i = 1; i < 10; i++)
        last = last->next = must(calloc(1, sizeof *last));
    last->next = first;
    lose(first);
}

NOINLINE static void point_inside(void)
{
    char **held = must(calloc(1, 1000));
    held[0] = malloc(50);
    inside = (char *)held + 500;
    past_end = (char *)must(malloc(64)) + 64;
}

NOINLINE static void lose_in_thread(void)
{
    lose(malloc(300));
}

static void *end_soon(void *unused)
{
    lose_in_thread();
    return unused;
}

static void *stay_blocked(void *unused)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    lose_in_thread();
    in_thread = malloc(11);
    void *volatile on_stack = malloc(22);
    void *in_register = malloc(33);
    sem_post(&ready);
    pause();
    puts("a blocked thread was woken");
    fflush(stdout);
    lose(in_register);
    lose(on_stack);
    return unused;
}

NOINLINE static void run_threads(void)
{
    sem_init(&ready, 0, 0);
    for (int i = 0; i < 4; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, i < 2 ? stay_blocked : end_soon, NULL);
        if (i < 2)
            sem_wait(&ready);
        else
            pthread_join(thread, NULL);
    }
}

NOINLINE static void keep_in_roots(void)
{
    pthread_key_t key;
    in_global = malloc(1001);
    in_thread = malloc(1002);
    pthread_key_create(&key, NULL);
    pthread_setspecific(key, calloc(1, 1003));
    putenv(must(strdup("PATH=/nowhere")));
    /* Far more than a check could read through. */
    size_t size = (size_t)4 << 30; // NOLINT(clang-analyzer-unix.Malloc): the key holds its block
    void **mapping = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping != MAP_FAILED)
        mapping[size / 2 / sizeof *mapping] = malloc(1004);
}

NOINLINE static void lose_grown(void)
{
    void *block = NULL;
    for (size_t size = 1000; size <= 5000; size += 1000)
        last_seen = block = must(realloc(block, size));
    lose(block);
}

NOINLINE static void lose_big(void)
{
    lose(malloc(1 << 20));
}

NOINLINE static void lose_in_child(void)
{
    lose(malloc(77));
}

NOINLINE static void run_child(void)
{
    if (fork() == 0) {
        lose_in_child();
        exit(0);
    }
    wait(NULL);
}

NOINLINE static void exit_holding_block(void)
{
    void *volatile on_stack = malloc(2000);
    exit(on_stack == NULL);
}

static void exit_at_once(void)
{
    _exit(0);
}

static const struct {
    const char *name;
    void (*run)(void);
} cases[] = {{"list", lose_list},
             {"cycle", lose_cycle},
             {"interior", point_inside},
             {"threads", run_threads},
             {"roots", keep_in_roots},
             {"realloc", lose_grown},
             {"big", lose_big},
             {"fork", run_child},
             {"_exit", exit_at_once},
             {"exit", exit_holding_block},
             {"abort", abort}};

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        for (size_t k = 0; k < sizeof cases / sizeof *cases; k++)
            if (strcmp(argv[i], cases[k].name) == 0)
                cases[k].run();
    puts("done");
    return 0;
}
