/* Works and allocates with little stack to spare. It prints "done", or dies of SIGSEGV if anything takes more.
 *
 * Usage: cramped fiber BYTES    on a fiber whose stack has that size
 *        cramped thread BYTES   in a thread that has that much left, and is still there when the process exits
 *        cramped handler BYTES  in a signal handler, on an alternate stack that has that much beyond the kernel's needs
 *        cramped idle 0         not at all: it only has a second thread when it exits
 * Link it with -z now, since the loader's lazy binding takes several KiB. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define GUARD_BYTES 65536

static volatile unsigned long sink;
static void *volatile kept;
static atomic_int has_worked;
static size_t spare;

static __attribute__((noinline)) void work(void)
{
    for (struct timespec used = {0}; used.tv_sec == 0 && used.tv_nsec < 100000000;) {
        for (int i = 0; i < 100000; i++)
            sink++;
        kept = realloc(kept, 100000);
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    }
    has_worked = 1;
}

static stack_t guarded_stack(size_t size)
{
    char *area = mmap(NULL, GUARD_BYTES + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(area, GUARD_BYTES, PROT_NONE);
    return (stack_t){.ss_sp = area + GUARD_BYTES, .ss_size = size};
}

static void run_fiber(void)
{
    static ucontext_t caller, fiber;
    getcontext(&fiber);
    fiber.uc_stack = guarded_stack(spare);
    fiber.uc_link = &caller;
    makecontext(&fiber, work, 0);
    swapcontext(&caller, &fiber);
}

static void *fill_and_work(void *unused)
{
    pthread_attr_t attributes;
    void *low;
    size_t size;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &low, &size);
    pthread_attr_destroy(&attributes);
    *(volatile char *)alloca((size_t)((char *)&size - (char *)low) - spare) = 0;
    work();
    while (has_worked)
        pause();
    return unused;
}

static void run_thread(void)
{
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 65536);
    pthread_attr_setguardsize(&attributes, GUARD_BYTES);
    pthread_create(&thread, &attributes, fill_and_work, NULL);
    while (!has_worked)
        usleep(1000);
}

static void *idle(void *unused)
{
    has_worked = 1;
    pause();
    return unused;
}

static void run_idle(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, idle, NULL);
    while (!has_worked)
        usleep(1000);
}

static void handle(int signal)
{
    (void)signal;
    work();
}

/* The program must also see no alternate stack but its own. */
static void run_handler(void)
{
    stack_t own = guarded_stack((size_t)sysconf(_SC_MINSIGSTKSZ) + spare), before, after;
    sigaltstack(&own, &before);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handle, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGUSR1);
    sigaltstack(NULL, &after);
    if (before.ss_flags != SS_DISABLE || after.ss_sp != own.ss_sp || after.ss_size != own.ss_size)
        abort();
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    spare = strtoul(argv[2], NULL, 10);
    if (strcmp(argv[1], "fiber") == 0)
        run_fiber();
    else if (strcmp(argv[1], "thread") == 0)
        run_thread();
    else if (strcmp(argv[1], "handler") == 0)
        run_handler();
    else
        run_idle();
    puts("done");
    return 0;
}
