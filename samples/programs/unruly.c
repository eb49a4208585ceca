/* Does what tends to break a library that runs inside a program.
 *
 * Usage: unruly CASE [ARGUMENT...]
 *   close          closes every descriptor, then works
 *   exec PROGRAM   works, closes every descriptor, and becomes PROGRAM
 *   load LIBRARY.. loads each library, calls its `run`, and unloads it
 *   storm          8 threads trade blocks under a rain of signals, while the first forks 30 children that allocate
 *   busy           exits while 4 threads allocate and reallocate; nothing is lost
 *   streams        forks while one thread reads lines and another flushes every stream
 *   signals        resets and blocks every signal, works in a thread, and checks that its own SIGPROF handler runs
 *   clone          a child made without libc's fork frees and allocates
 *   leave          the first thread leaves, and the second works and ends the process
 *   coroutine      works on a stack of its own
 * Working keeps 4321 bytes and spends 0.2 s. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))
#define SLOTS 64

static void *volatile kept;
static _Atomic(void *) slots[SLOTS];
static atomic_int signals_seen, rounds_done;

static void require(int condition, const char *what)
{
    if (!condition) {
        fprintf(stderr, "unruly: %s\n", what);
        exit(1);
    }
}

NOINLINE static void work(void)
{
    kept = malloc(4321);
    for (clock_t end = clock() + CLOCKS_PER_SEC / 5; clock() < end;)
        for (volatile int i = 0; i < 20000; i++)
            continue;
}

static void *work_in_thread(void *unused)
{
    work();
    return unused;
}

static void close_all(void)
{
    for (int fd = 0; fd < 1024; fd++)
        close(fd);
}

static void work_without_descriptors(char **arguments)
{
    (void)arguments;
    close_all();
    work();
    require(dup(0) < 0, "a descriptor is open");
}

static void become(char **arguments)
{
    work();
    close_all();
    execvp(arguments[0], arguments);
    exit(1);
}

static void load(char **libraries)
{
    for (; *libraries; libraries++) {
        void *library = dlopen(*libraries, RTLD_NOW);
        require(library != NULL, "a library did not load");
        int (*run)(void) = (int (*)(void))dlsym(library, "run");
        require(run && run() == 0, "a library failed");
        dlclose(library);
    }
}

static void count_signal(int number)
{
    (void)number;
    signals_seen++;
}

NOINLINE static void *trade(void *unused)
{
    for (size_t i = 0; i < 20000; i++)
        free(atomic_exchange(&slots[i * 7 % SLOTS], malloc(100)));
    return unused;
}

NOINLINE static void in_child(void)
{
    kept = malloc(10);
    _exit(0);
}

static void storm(char **arguments)
{
    (void)arguments;
    pthread_t threads[8];
    signal(SIGALRM, count_signal);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
    for (size_t i = 0; i < 8; i++)
        pthread_create(&threads[i], NULL, trade, NULL);
    for (int i = 0, status = 0; i < 30; i++) {
        if (fork() == 0)
            in_child();
        require(wait(&status) > 0 && status == 0, "a child failed");
    }
    for (size_t i = 0; i < 8; i++)
        pthread_join(threads[i], NULL);
    for (size_t i = 0; i < SLOTS; i++)
        free(slots[i]);
}

static void *reallocate_for_ever(void *unused)
{
    void **holder = calloc(1, sizeof *holder);
    for (size_t i = 0;; i++) {
        require(holder != NULL, "out of memory");
        free(*holder);
        *holder = malloc(50);
        holder = realloc(holder, 100 + i % 7 * 30000);
        rounds_done++;
    }
    return unused;
}

static void busy(char **arguments)
{
    (void)arguments;
    pthread_t thread;
    for (size_t i = 0; i < 4; i++)
        pthread_create(&thread, NULL, reallocate_for_ever, NULL);
    while (rounds_done < 2000)
        usleep(1000);
}

static void *read_lines(void *stream)
{
    while (rounds_done < 100) {
        char *line = NULL;
        size_t size = 0;
        if (getline(&line, &size, stream) < 0)
            rewind(stream);
        free(line);
    }
    return NULL;
}

static void *flush_streams(void *unused)
{
    while (rounds_done < 100)
        fflush(NULL);
    return unused;
}

static void fork_among_streams(char **arguments)
{
    (void)arguments;
    pthread_t reader, flusher;
    static char text[] = "line\n";
    pthread_create(&reader, NULL, read_lines, fmemopen(text, sizeof text - 1, "r"));
    pthread_create(&flusher, NULL, flush_streams, NULL);
    for (; rounds_done < 100; rounds_done++) {
        if (fork() == 0)
            _exit(0);
        wait(NULL);
    }
    pthread_join(reader, NULL);
    pthread_join(flusher, NULL);
}

static void take_signals(char **arguments)
{
    (void)arguments;
    sigset_t all, old;
    pthread_t thread;
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &old);
    pthread_create(&thread, NULL, work_in_thread, NULL);
    pthread_join(thread, NULL);
    sigprocmask(SIG_SETMASK, &old, NULL);
    require(signal(SIGPROF, count_signal) == SIG_DFL, "SIGPROF has a handler");
    work();
    raise(SIGPROF);
    require(signals_seen == 1, "the handler did not run exactly once");
}

static void clone_child(char **arguments)
{
    (void)arguments;
    int status = 1;
    work();
    if (syscall(SYS_clone, (long)SIGCHLD, 0L, 0L, 0L, 0L) == 0) {
        free(kept);
        in_child();
    }
    require(wait(&status) > 0 && status == 0, "the child failed");
}

static void leave(char **arguments)
{
    (void)arguments;
    pthread_t thread;
    pthread_create(&thread, NULL, work_in_thread, NULL);
    pthread_exit(NULL);
}

static void coroutine(char **arguments)
{
    (void)arguments;
    ucontext_t home, away;
    getcontext(&away);
    away.uc_stack = (stack_t){.ss_sp = malloc(1 << 16), .ss_size = 1 << 16};
    away.uc_link = &home;
    makecontext(&away, work, 0);
    swapcontext(&home, &away);
    free(away.uc_stack.ss_sp);
}

static const struct {
    const char *name;
    void (*run)(char **arguments);
} cases[] = {{"close", work_without_descriptors},
             {"exec", become},
             {"load", load},
             {"storm", storm},
             {"busy", busy},
             {"streams", fork_among_streams},
             {"signals", take_signals},
             {"clone", clone_child},
             {"leave", leave},
             {"coroutine", coroutine}};

int main(int argc, char **argv)
{
    for (size_t i = 0; argc > 1 && i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(argv[1], cases[i].name) == 0) {
            cases[i].run(argv + 2);
            return 0;
        }
    }
    return 2;
}
