/* Spends its CPU time in one of the places where unwinding is hard. Usage: awkward MODE [SECONDS] */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <alloca.h>
#include <dlfcn.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))

static double seconds = 0.3;
static volatile uint64_t sink;

static int has_time_left(void)
{
    return (double)clock() < seconds * CLOCKS_PER_SEC;
}

static KEPT void spin(void)
{
    while (has_time_left())
        for (int i = 0; i < 300000; i++)
            sink++;
}

static KEPT void on_signal(int number)
{
    spin();
    sink += (uint64_t)number;
}

static KEPT void in_signal(void)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, NULL);
    raise(SIGUSR1);
    sink++;
}

static KEPT void in_vdso(void)
{
    struct timespec now;
    while (has_time_left())
        for (int i = 0; i < 20000; i++)
            clock_gettime(CLOCK_MONOTONIC, &now);
}

static void leave(int number)
{
    (void)number;
    _exit(0);
}

/* A stub is one jump, on which some processors hardly ever take an interrupt. So this one is made to jump to itself,
 * until a timer ends the program. */
static KEPT void in_plt(void)
{
    char *stub;
    __asm__("lea sched_getcpu@PLT(%%rip), %0" : "=r"(stub));
    char *jump = memmem(stub, 16, "\xff\x25", 2); /* jmp *distance(%rip) */
    if (!jump)
        exit(1);
    int32_t distance;
    memcpy(&distance, jump + 2, sizeof distance);
    char *slot = jump + 6 + distance;
    mprotect(slot - (uintptr_t)slot % 4096, 4096, PROT_READ | PROT_WRITE);
    struct timeval span = {(time_t)seconds, (long)(seconds * 1e6) % 1000000};
    signal(SIGVTALRM, leave);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value = span}, NULL);
    *(char *volatile *)slot = stub;
    sink += (uint64_t)sched_getcpu();
}

static KEPT void in_realigned(void)
{
    _Alignas(256) volatile char aligned[256];
    volatile char *grown = alloca(100 + sink % 2);
    aligned[0] = grown[0] = 1;
    spin();
    sink += (uint64_t)(aligned[0] + grown[0]);
}

/* Hand-written code with neither unwind tables nor a frame pointer. */
void bare_loop(uint64_t count);
__asm__(".text\n.type bare_loop, @function\nbare_loop:\n"
        "push %rbx\npush %rbp\nsub $24, %rsp\nmov %rdi, %rbp\n"
        "1: dec %rbp\njnz 1b\n"
        "add $24, %rsp\npop %rbp\npop %rbx\nret\n.size bare_loop, . - bare_loop\n");

static KEPT void in_assembly(void)
{
    while (has_time_left())
        bare_loop(1000000);
}

/* A JIT's code keeps a frame pointer, and its name is in a perf map. */
static KEPT void in_jit(void)
{
    static const uint8_t code[] = {0x55, 0x48, 0x89, 0xe5, 0x48, 0xff, 0xcf, 0x75, 0xfb, 0x5d, 0xc3};
    void *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char path[32];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    if (page == MAP_FAILED || !map)
        exit(1);
    memcpy(page, code, sizeof code);
    fprintf(map, "%jx %zx replaced\n%jx %zx count down\n", (uintmax_t)(uintptr_t)page, sizeof code,
            (uintmax_t)(uintptr_t)page, sizeof code);
    fclose(map);
    puts(path);
    while (has_time_left())
        ((void (*)(uint64_t))page)(1000000);
}

static KEPT void in_coroutine(void)
{
    static char stack[32 << 10];
    ucontext_t here, there;
    getcontext(&there);
    there.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    there.uc_link = &here;
    makecontext(&there, spin, 0);
    swapcontext(&here, &there);
}

static KEPT void recurse(int depth, size_t frame_size) // NOLINT(misc-no-recursion)
{
    volatile char *frame = alloca(frame_size);
    frame[0] = 1;
    if (depth)
        recurse(depth - 1, frame_size);
    else
        spin();
    sink += (uint64_t)frame[0];
}

static KEPT void descend(int depth) // NOLINT(misc-no-recursion)
{
    if (depth)
        descend(depth - 1);
    else
        spin();
    sink++;
}

static KEPT void in_deep_stack(void)
{
    descend(1500);
    sink++;
}

static KEPT void in_huge_stack(void)
{
    recurse(60, 2000);
    sink++;
}

/* Two libraries that each define work() are loaded in turn, most likely at one address. */
static KEPT void in_plugins(void)
{
    static const char *const paths[] = {"./libfirst.so", "./libsecond.so"};
    for (int i = 0; i < 2; i++) {
        void *library = dlopen(paths[i], RTLD_NOW);
        void (*work)(double) = library ? (void (*)(double))dlsym(library, "work") : NULL;
        if (!work)
            exit(1);
        work(seconds * (i + 1) / 2);
        dlclose(library);
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } modes[] = {
        {"spin", spin},          {"signal", in_signal},       {"vdso", in_vdso},
        {"plt", in_plt},         {"realigned", in_realigned}, {"assembly", in_assembly},
        {"jit", in_jit},         {"coroutine", in_coroutine}, {"deep", in_deep_stack},
        {"huge", in_huge_stack}, {"plugins", in_plugins},
    };
    if (argc > 2)
        seconds = strtod(argv[2], NULL);
    for (size_t i = 0; argc > 1 && i < sizeof modes / sizeof *modes; i++) {
        if (strcmp(argv[1], modes[i].name) == 0) {
            modes[i].run();
            return 0;
        }
    }
    return 2;
}
