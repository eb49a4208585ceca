/* Does what each line of its standard input says, and then prints "done". So a test knows what ran, and when.
 *
 *     first S, second S, third S   spends S seconds of CPU time in the function of that name
 *     calls N                      calls `counted` 2N times from `often` and N times from `seldom`
 *     faults N                     touches N new pages in `touch`
 *     threads N                    starts N threads, which wait
 *     crowd S                      has those threads share S seconds of CPU time in `member`, and end
 *     children N                   forks N children in turn; each 50th spends 10 ms in `offspring`, the rest nothing
 *     heir 0                       forks a child that reads the lines from here on, and waits for it
 *     crash 0                      dies of SIGSEGV */
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))
#define MAX_THREADS 2000

static volatile uint64_t sink;
static pthread_t crew[MAX_THREADS];
static int crew_size;
static pthread_barrier_t curtain;
static double seconds_each;

static double cpu_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* The salt keeps the compiler from merging the callers into one. */
static KEPT void spin(double seconds, uint64_t salt)
{
    for (double end = cpu_time() + seconds; cpu_time() < end;)
        for (int i = 0; i < 20000; i++)
            salt = salt * 6364136223846793005U + (salt >> 33);
    sink = salt;
}

#define SPINNER(name, salt)                                                                                            \
    static KEPT void name(double seconds)                                                                              \
    {                                                                                                                  \
        spin(seconds, salt);                                                                                           \
        sink++;                                                                                                        \
    }
SPINNER(first, 1)
SPINNER(second, 2)
SPINNER(third, 3)
SPINNER(member, 4)
SPINNER(offspring, 5)

static KEPT void counted(void)
{
    sink++;
}

static KEPT void often(void)
{
    counted();
    counted();
    sink++;
}

static KEPT void seldom(void)
{
    counted();
    sink++;
}

static KEPT void calls(double count)
{
    for (long i = 0; i < (long)count; i++) {
        often();
        seldom();
    }
}

static KEPT void touch(double count)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE), size = (size_t)count * page;
    volatile char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        exit(1);
    madvise((void *)pages, size, MADV_NOHUGEPAGE);
    for (size_t offset = 0; offset < size; offset += page)
        pages[offset] = 1;
}

static void *wait_in_wings(void *unused)
{
    pthread_barrier_wait(&curtain);
    member(seconds_each);
    return unused;
}

static void threads(double count)
{
    crew_size = count < MAX_THREADS ? (int)count : MAX_THREADS;
    pthread_barrier_init(&curtain, NULL, (unsigned)crew_size + 1);
    for (int i = 0; i < crew_size; i++)
        if (pthread_create(&crew[i], NULL, wait_in_wings, NULL) != 0)
            exit(1);
}

static void crowd(double seconds)
{
    seconds_each = seconds / crew_size;
    pthread_barrier_wait(&curtain);
    for (int i = 0; i < crew_size; i++)
        pthread_join(crew[i], NULL);
}

static void children(double count)
{
    for (long i = 0; i < (long)count; i++) {
        pid_t pid = fork();
        if (pid == 0) {
            if (i % 50 == 0)
                offspring(0.01);
            _exit(0);
        }
        if (pid < 0 || waitpid(pid, NULL, 0) != pid)
            exit(1);
    }
}

static void heir(double unused)
{
    (void)unused;
    pid_t pid = fork();
    if (pid != 0)
        _exit(pid < 0 || waitpid(pid, NULL, 0) != pid);
}

static void crash(double unused)
{
    (void)unused;
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    raise(SIGSEGV);
}

int main(void)
{
    static const struct {
        const char *word;
        void (*act)(double);
    } acts[] = {{"first", first},     {"second", second}, {"third", third},       {"calls", calls}, {"faults", touch},
                {"threads", threads}, {"crowd", crowd},   {"children", children}, {"heir", heir},   {"crash", crash}};
    for (char word[16], number[32]; scanf("%15s %31s", word, number) == 2;) {
        for (size_t i = 0; i < sizeof acts / sizeof acts[0]; i++)
            if (strcmp(word, acts[i].word) == 0)
                acts[i].act(strtod(number, NULL));
        puts("done");
        fflush(stdout);
    }
    return 0;
}
