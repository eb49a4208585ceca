/* A program whose code keeps changing. It spends a third of its CPU time in each of two libraries, the second loaded
 * where the first was, and the last third in after_exec, once a thread other than the first has replaced the program
 * ROUNDS times while other threads were busy.
 *
 * Build each library from this file with -shared -fPIC -DPLUGIN=FUNCTION.
 * Usage: shifting SECONDS ROUNDS [LIBRARY LIBRARY] */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))

static volatile long sink;

static inline __attribute__((always_inline)) void burn(double seconds)
{
    for (clock_t end = clock() + (clock_t)(seconds * CLOCKS_PER_SEC); clock() < end;)
        for (int i = 0; i < 100000; i++)
            sink = i;
}

#ifdef PLUGIN

void work(double seconds);

static KEPT void PLUGIN(double seconds)
{
    burn(seconds);
}

void work(double seconds)
{
    PLUGIN(seconds);
    sink++;
}

#else

static KEPT void after_exec(double seconds)
{
    burn(seconds);
}

static void *keep_busy(void *unused)
{
    burn(1000);
    return unused;
}

/* A request to stop waits for the end of such a call, so the exec mostly finds one outstanding. */
static void stay_in_kernel(void)
{
    for (size_t size = 8 << 20;;)
        munmap(mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0), size);
}

static void *replace_program(void *arguments)
{
    char **argv = arguments, rounds[32];
    snprintf(rounds, sizeof rounds, "%ld", strtol(argv[2], NULL, 10) - 1);
    burn(0.002);
    execv(argv[0], (char *[]){argv[0], argv[1], rounds, NULL});
    _exit(1);
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    double third = strtod(argv[1], NULL) / 3;
    for (int i = 3; i < argc; i++) {
        void *library = dlopen(argv[i], RTLD_NOW);
        void (*work)(double) = library ? (void (*)(double))dlsym(library, "work") : NULL;
        if (!work)
            return 1;
        work(third);
        dlclose(library);
    }
    if (strtol(argv[2], NULL, 10) <= 0) {
        after_exec(third);
        return 0;
    }
    pthread_t thread;
    pthread_create(&thread, NULL, replace_program, argv);
    for (int i = 0; i < 2; i++)
        pthread_create(&thread, NULL, keep_busy, NULL);
    stay_in_kernel();
}

#endif
