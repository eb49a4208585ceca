/* Allocates known amounts of memory.
 *
 * Usage: allocate CASE...
 *   mix     256 MiB in all: 128 in blocks of 64 bytes, 96 in blocks of 4 KiB and 32 in blocks of 4 MiB, interleaved
 *   family  one block from each allocation function, of the size in its caller's name
 *   peak    holds 1000 bytes throughout, then 30000 for a while, then 5000 to the end
 *   map     maps 16 pages, unmaps 4 from the middle, and grows another mapping from 1 page to 8
 *   stacks  allocates 100 bytes each under deep recursion, alloca, a realigned stack, qsort, a signal and a thread
 *   grow    for each line of standard input, keeps 1000 bytes more and prints a line
 *   crash */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <alloca.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define NOINLINE __attribute__((noinline, used))
#define PAGE ((size_t)4096)

static void *volatile kept;
static volatile size_t unknown = 100;

/* The store comes after the call, so that the caller keeps its frame. */
#define ALLOCATOR(name, call)                                                                                          \
    NOINLINE static void *name(void)                                                                                   \
    {                                                                                                                  \
        return kept = (call);                                                                                          \
    }

ALLOCATOR(small_blocks, malloc(64))
ALLOCATOR(medium_blocks, malloc(4 << 10))
ALLOCATOR(large_blocks, malloc(4 << 20))

static void mix(void)
{
    for (size_t i = 0; i < 8192; i++) {
        for (int k = 0; k < 256; k++)
            free(small_blocks());
        for (int k = 0; k < 3; k++)
            free(medium_blocks());
        if (i % 1024 == 0)
            free(large_blocks());
    }
}

static void *with_posix_memalign(size_t alignment, size_t size)
{
    void *block;
    return posix_memalign(&block, alignment, size) == 0 ? block : NULL;
}

ALLOCATOR(malloc_101, malloc(101))
ALLOCATOR(calloc_102, calloc(2, 51))
ALLOCATOR(realloc_103, realloc(kept, 103))
ALLOCATOR(reallocarray_104, reallocarray(kept, 2, 52))
ALLOCATOR(memalign_105, memalign(256, 105))
ALLOCATOR(aligned_alloc_512, aligned_alloc(256, 512))
ALLOCATOR(posix_memalign_107, with_posix_memalign(256, 107))
ALLOCATOR(valloc_108, valloc(108))
ALLOCATOR(pvalloc_4096, pvalloc(109))

static void free_aligned(void *block, size_t alignment)
{
    if (!block || (uintptr_t)block % alignment)
        abort();
    free(block);
}

static void family(void)
{
    free(malloc_101());
    calloc_102();
    realloc_103();
    /* A realloc that fails leaves the block in use. */
    if (realloc(reallocarray_104(), SIZE_MAX / 4))
        abort();
    free_aligned(memalign_105(), 256);
    free_aligned(aligned_alloc_512(), 256);
    free_aligned(posix_memalign_107(), 256);
    free_aligned(valloc_108(), PAGE);
    free_aligned(pvalloc_4096(), PAGE);
}

ALLOCATOR(throughout, malloc(1000))
ALLOCATOR(for_a_while, malloc(30000))
ALLOCATOR(to_the_end, malloc(5000))

static void peak(void)
{
    throughout();
    free(for_a_while());
    to_the_end();
    kept = NULL;
}

ALLOCATOR(map_16, mmap(NULL, 16 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))
ALLOCATOR(map_1, mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))
ALLOCATOR(remap_8, mremap(kept, PAGE, 8 * PAGE, MREMAP_MAYMOVE))

static void map(void)
{
    munmap((char *)map_16() + 2 * PAGE, 4 * PAGE);
    map_1();
    remap_8();
}

ALLOCATOR(leaf, malloc(100)) // NOLINT(bugprone-signal-handler): the signal is raised at a safe point

NOINLINE static void recurse(int depth) // NOLINT(misc-no-recursion)
{
    if (depth > 1)
        recurse(depth - 1);
    else
        leaf();
    kept = NULL;
}

NOINLINE static void with_alloca(void)
{
    kept = alloca(unknown);
    leaf();
    kept = NULL;
}

NOINLINE static void realigned(int first, int second, int third, int fourth, int fifth, int sixth, int on_stack)
{
    _Alignas(64) char aligned[64] = {(char)(first + second + third + fourth + fifth + sixth + on_stack)};
    kept = aligned;
    kept = alloca(unknown);
    leaf();
    kept = NULL;
}

static int compare(const void *a, const void *b)
{
    return (leaf() == a) - (a == b);
}

static void on_signal(int number)
{
    leaf();
    unknown = (size_t)number;
}

static void *in_thread(void *unused)
{
    leaf();
    return unused;
}

static void stacks(void)
{
    int pair[2] = {0}, any = (int)unknown;
    pthread_t thread;
    recurse(2000);
    with_alloca();
    realigned(any, any, any, any, any, any, any);
    qsort(pair, 2, sizeof *pair, compare);
    signal(SIGUSR1, on_signal);
    raise(SIGUSR1);
    pthread_create(&thread, NULL, in_thread, NULL);
    pthread_join(thread, NULL);
}

ALLOCATOR(cache_entry, calloc(1, 1000))

static void grow(void)
{
    for (char line[100]; fgets(line, sizeof line, stdin); fflush(stdout)) {
        cache_entry();
        puts("grown");
    }
}

static void crash(void)
{
    raise(SIGSEGV);
}

static const struct {
    const char *name;
    void (*run)(void);
} cases[] = {{"mix", mix},       {"family", family}, {"peak", peak},  {"map", map},
             {"stacks", stacks}, {"grow", grow},     {"crash", crash}};

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        for (size_t k = 0; k < sizeof cases / sizeof *cases; k++)
            if (strcmp(argv[i], cases[k].name) == 0)
                cases[k].run();
    return 0;
}
