#include "collect/preload/heap/malloc_hooks.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>

#include "collect/preload/heap/heap.h"
#include "collect/preload/machine.h"

/* A leak check takes every word that points into a block for a pointer, so old words hide leaks. Three measures keep
 * them away: padding, cleared blocks, and a cleared stack. */

/* glibc's lists point at chunk headers, which overlap the last word of the block before. */
#define PADDING sizeof(size_t)
/* calloc knows which large blocks are fresh from the kernel, and leaves their pages untouched. */
#define CALLOC_FROM ((size_t)16 << 10)
#define MOST_CLEARED ((size_t)1 << 20)
#define STACK_CLEARED 1024

static inline size_t padded(size_t size)
{
    return process_checks_leaks() && size <= SIZE_MAX - PADDING ? size + PADDING : size;
}

static void clear_block(char *block, size_t from, size_t size)
{
    if (from < size)
        memset(block + from, 0, size - from < MOST_CLEARED ? size - from : MOST_CLEARED);
}

/* Overwrites the frames that the hook's callees have just left. */
__attribute__((noinline)) static void clear_stack(void)
{
    char frames[STACK_CLEARED];
    explicit_bzero(frames, sizeof frames);
}

/* The bytes from `clean` on are uninitialised. */
__attribute__((noinline)) static void track(void *block, size_t size, size_t clean, uintptr_t caller)
{
    if (process_checks_leaks())
        clear_block(block, clean, size);
    heap_add(block, size, caller);
}

static inline void leave(void)
{
    if (UNLIKELY(process_checks_leaks()))
        clear_stack();
    heap_leave();
}

static inline void offer(void *block, size_t size, size_t clean, uintptr_t caller)
{
    if (block && UNLIKELY(!sampler_skips(&heap_sampler, size)))
        track(block, size, clean, caller);
}

static inline void *leave_with(void *block, size_t size, size_t clean, uintptr_t caller)
{
    offer(block, size, clean, caller);
    leave();
    return block;
}

HOOK void *malloc(size_t size)
{
    if (!heap_enter())
        return process.next.malloc(size);
    if (UNLIKELY(process_checks_leaks()) && size >= CALLOC_FROM)
        return leave_with(process.next.calloc(1, padded(size)), size, size, CALLER);
    return leave_with(process.next.malloc(padded(size)), size, 0, CALLER);
}

HOOK void *calloc(size_t nmemb, size_t size)
{
    size_t bytes;
    process_ensure_started();
    if (__builtin_mul_overflow(nmemb, size, &bytes) || !heap_enter())
        return process.next.calloc(nmemb, size);
    return leave_with(process.next.calloc(1, padded(bytes)), bytes, bytes, CALLER);
}

HOOK void free(void *ptr)
{
    if (!ptr)
        return;
    if (!heap_enter()) {
        process.next.free(ptr);
        return;
    }
    if (UNLIKELY(heap_may_track(ptr)))
        heap_remove(ptr);
    process.next.free(ptr);
    leave();
}

/* Counts as a free and a new allocation. */
static inline void *reallocate(void *block, size_t size, uintptr_t caller)
{
    if (!heap_enter())
        return process.next.realloc(block, size);
    struct block old = {.size = block ? size : 0};
    bool was_tracked = UNLIKELY(heap_may_track(block)) && heap_begin_move(block, &old);
    bool only_frees = block && size == 0;
    void *moved = process.next.realloc(block, only_frees ? 0 : padded(size));
    if (was_tracked)
        heap_settle_move(&old, moved || only_frees);
    offer(moved, size, old.size, caller);
    if (was_tracked) {
        heap_end_move();
        explicit_bzero(&old, sizeof old);
    }
    leave();
    return moved;
}

HOOK void *realloc(void *ptr, size_t size)
{
    return reallocate(ptr, size, CALLER);
}

HOOK void *reallocarray(void *ptr, size_t nmemb, size_t size)
{
    size_t bytes;
    if (!__builtin_mul_overflow(nmemb, size, &bytes))
        return realloc(ptr, bytes); // NOLINT(clang-analyzer-optin.portability.UnixAPI): the caller's choice
    errno = ENOMEM;
    return NULL;
}

HOOK void *memalign(size_t alignment, size_t size)
{
    if (!heap_enter())
        return process.next.memalign(alignment, size);
    return leave_with(process.next.memalign(alignment, padded(size)), size, 0, CALLER);
}

HOOK void *aligned_alloc(size_t alignment, size_t size)
{
    if (!heap_enter())
        return process.next.aligned_alloc(alignment, size);
    return leave_with(process.next.aligned_alloc(alignment, padded(size)), size, 0, CALLER);
}

HOOK int posix_memalign(void **memptr, size_t alignment, size_t size)
{
    if (!heap_enter())
        return process.next.posix_memalign(memptr, alignment, size);
    int result = process.next.posix_memalign(memptr, alignment, padded(size));
    leave_with(result == 0 ? *memptr : NULL, size, 0, CALLER);
    return result;
}

HOOK void *valloc(size_t size)
{
    return memalign(MACHINE_PAGE_BYTES, size);
}

HOOK void *pvalloc(size_t size)
{
    size_t rounded = machine_page_up(size);
    return memalign(MACHINE_PAGE_BYTES, rounded < size ? size : rounded);
}

/* A leak check scans only the bytes that were asked for, so the program must not learn of more. */
HOOK size_t malloc_usable_size(void *ptr)
{
    process_ensure_started();
    size_t size = 0;
    if (!process_checks_leaks() || !heap_enter())
        return process.next.malloc_usable_size(ptr);
    if (!heap_size_of(ptr, &size))
        size = process.next.malloc_usable_size(ptr);
    leave();
    return size;
}

/* The address of malloc does not tell: it may be a stub in the executable that leads here. A call does, since the hook
 * takes the size from the sampler. */
bool malloc_hooks_are_used(void)
{
    void *(*volatile allocate)(size_t) = malloc;
    void (*volatile release)(void *) = free;
    struct sampler saved = heap_sampler;
    heap_sampler.bytes_left = UINT64_MAX;
    release(allocate(1));
    bool is_hooked = heap_sampler.bytes_left != UINT64_MAX;
    heap_sampler = saved;
    return is_hooked;
}
