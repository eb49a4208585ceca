/* Spends 0.6 s of CPU time in `brief_work`, in 1,200 threads or processes that run in turn, and then 0.4 s in
 * `steady_work`. Writes three numbers to FILE: the nanoseconds that the kernel charged to the two functions, and to
 * the whole program with its children.
 *
 * Usage: brief threads|processes FILE */
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))
#define TASKS 1200

static volatile unsigned long sink;

static long cpu_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000L + now.tv_nsec;
}

static inline __attribute__((always_inline)) long burn(long ns)
{
    long start = cpu_ns(CLOCK_THREAD_CPUTIME_ID), used;
    while ((used = cpu_ns(CLOCK_THREAD_CPUTIME_ID) - start) < ns)
        for (int i = 0; i < 20000; i++)
            sink++;
    return used;
}

static KEPT void *brief_work(void *sum)
{
    *(long *)sum += burn(500000);
    return NULL;
}

static KEPT long steady_work(void)
{
    return burn(400000000);
}

static int run_thread(long *sum)
{
    pthread_t thread;
    return pthread_create(&thread, NULL, brief_work, sum) || pthread_join(thread, NULL);
}

static int run_process(long *sum)
{
    pid_t pid = fork();
    if (pid == 0) {
        brief_work(sum);
        _exit(0);
    }
    return pid < 0 || waitpid(pid, NULL, 0) != pid;
}

int main(int argc, char **argv)
{
    long *brief = mmap(NULL, sizeof *brief, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    FILE *file = argc == 3 ? fopen(argv[2], "w") : NULL;
    if (brief == MAP_FAILED || !file)
        return 2;
    for (int i = 0; i < TASKS; i++)
        if (strcmp(argv[1], "threads") == 0 ? run_thread(brief) : run_process(brief))
            return 1;
    long steady = steady_work();
    struct rusage children;
    getrusage(RUSAGE_CHILDREN, &children);
    long all = cpu_ns(CLOCK_PROCESS_CPUTIME_ID) + (children.ru_utime.tv_sec + children.ru_stime.tv_sec) * 1000000000L +
               (children.ru_utime.tv_usec + children.ru_stime.tv_usec) * 1000L;
    fprintf(file, "%ld %ld %ld\n", *brief, steady, all);
    return fclose(file) != 0;
}
