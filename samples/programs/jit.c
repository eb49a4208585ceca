/* A tiny JIT for x86-64 that lists its code in a jitdump in the current folder. It runs "first" for 60% of the given
 * seconds. It then puts "second" at the same address for 30%, and moves that for the rest. The code keeps no frame
 * pointer, and computes the size of its frame, so only its unwind table tells how to leave it. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))

/* mov $64,%eax; sub %rax,%rsp; 1: dec %rdi; jne 1b; add %rax,%rsp; ret */
static const unsigned char code[] = {0xb8, 64,   0,    0,    0,    0x48, 0x29, 0xc4, 0x48,
                                     0xff, 0xcf, 0x75, 0xfb, 0x48, 0x01, 0xc4, 0xc3};
enum {
    LOOP_OFFSET = 8,
    TABLE_OFFSET = 24
};

// clang-format off
static const unsigned char table[] = {
    20, 0, 0, 0, 0, 0, 0, 0, 1, 'z', 'R', 0, 1, 0x78, 16, 1, 0x1b, 0x0c, 7, 8, 0x90, 1, 0, 0, /* CIE: CFA = rsp + 8 */
    20, 0, 0, 0, 28, 0, 0, 0, 256 - TABLE_OFFSET - 32, 0xff, 0xff, 0xff, sizeof code, 0, 0, 0, 0,
    0x40 + LOOP_OFFSET, 0x0e, 72, 0x40 + 8, 0x0e, 8, 0,                                       /* + 72 in the loop */
    0, 0, 0, 0};
// clang-format on

static FILE *dump;
static volatile long sink;

static uint64_t now(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static void put(const void *data, size_t size)
{
    if (fwrite(data, size, 1, dump) != 1 || fflush(dump) != 0)
        exit(1);
}

static void begin_record(uint32_t type, size_t size)
{
    put((uint64_t[]){type | (uint64_t)(16 + size) << 32, now(CLOCK_MONOTONIC)}, 16);
}

static void load(unsigned char *at, const char *name, uint64_t line)
{
    static uint64_t number;
    uint64_t address = (uintptr_t)at, ids = (uint64_t)getpid() << 32 | (uint64_t)getpid();
    memcpy(at, code, sizeof code);
    begin_record(2, 32 + sizeof "loops.toy");
    put((uint64_t[]){address, 1, address + LOOP_OFFSET, line}, 32);
    put("loops.toy", sizeof "loops.toy");
    begin_record(4, 24 + sizeof table);
    put((uint64_t[]){sizeof table, 0, 0}, 24);
    put(table, sizeof table);
    begin_record(0, 40 + strlen(name) + 1 + sizeof code);
    put((uint64_t[]){ids, address, address, sizeof code, number++}, 40);
    put(name, strlen(name) + 1);
    put(code, sizeof code);
}

static void move(const unsigned char *from, unsigned char *to)
{
    memcpy(to, from, sizeof code);
    begin_record(1, 48);
    put((uint64_t[]){0, (uintptr_t)to, (uintptr_t)from, (uintptr_t)to, sizeof code, 1}, 48);
}

KEPT static void run(unsigned char *at, double seconds)
{
    for (uint64_t end = now(CLOCK_THREAD_CPUTIME_ID) + (uint64_t)(seconds * 1e9); now(CLOCK_THREAD_CPUTIME_ID) < end;)
        sink = ((long (*)(long))at)(1000000);
}

int main(int count, char **arguments)
{
    double seconds = count > 1 ? strtod(arguments[1], NULL) : 1;
    char name[32];
    snprintf(name, sizeof name, "jit-%d.dump", getpid());
    dump = fopen(name, "w+e");
    unsigned char *memory = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (!dump || memory == MAP_FAILED ||
        mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0) == MAP_FAILED)
        return 1;
    put((uint32_t[]){0x4a695444, 1, 40, 62, 0, (uint32_t)getpid(), 0, 0, 0, 0}, 40);
    load(memory, "first", 11);
    run(memory, 0.6 * seconds);
    load(memory, "second", 22);
    run(memory, 0.3 * seconds);
    move(memory, memory + 1024);
    run(memory + 1024, 0.1 * seconds);
    return 0;
}
