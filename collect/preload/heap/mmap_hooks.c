/* The hooks on mmap. Under --heap-mmap each anonymous mapping counts in full, and under --leaks it is a root: language
 * runtimes keep their objects there. The lock is held over the system call, so the table changes in the kernel's order.
 */
#include <errno.h>
#include <stdarg.h>
#include <sys/mman.h>

#include "collect/preload/heap/heap.h"
#include "collect/preload/machine.h"

#ifndef MREMAP_DONTUNMAP
#define MREMAP_DONTUNMAP 4
#endif

/* What the allocator maps for itself is neither the program's nor a root. */
static bool begin(bool counts, uintptr_t caller, uint32_t *stack)
{
    process_ensure_started();
    if (!(process.settings.counts_mmap || process_checks_leaks()) || range_holds(process.allocator, caller) ||
        !heap_enter())
        return false;
    int saved_errno = errno;
    bool locked = heap_lock_with_stack(counts && process.settings.counts_mmap, caller, stack);
    if (!locked)
        heap_leave();
    errno = saved_errno;
    return locked;
}

static void end(int saved_errno)
{
    process_unlock();
    heap_leave();
    errno = saved_errno;
}

static void report_unmapped(struct range piece)
{
    heap_send(MESSAGE_FREE, piece.stack, piece.end - piece.start, piece.is_object ? SHARE_EXACT : SHARE_PART);
}

static void note_unmapped(void *address, size_t size)
{
    uintptr_t start = (uintptr_t)address;
    if (!ranges_cut(&heap.mappings, start, start + machine_page_up(size), report_unmapped))
        heap_note_no_memory();
}

static void note_mapped(void *address, size_t size, uint32_t stack)
{
    struct range range = {(uintptr_t)address, (uintptr_t)address + machine_page_up(size), stack, true};
    if (ranges_add(&heap.mappings, range))
        heap_send(MESSAGE_ALLOCATE, stack, range.end - range.start, SHARE_EXACT);
    else
        heap_note_no_memory();
}

HOOK void *mmap(void *addr, size_t len, int prot, int flags, int fd, off_t offset)
{
    /* A mapping without access only reserves addresses, but it may become a root by mprotect. */
    uint32_t stack;
    if (!begin((flags & MAP_ANONYMOUS) && prot != PROT_NONE, CALLER, &stack))
        return process.next.mmap(addr, len, prot, flags, fd, offset);
    void *mapped = process.next.mmap(addr, len, prot, flags, fd, offset);
    int saved_errno = errno;
    if (mapped != MAP_FAILED) {
        note_unmapped(mapped, len);
        if (flags & MAP_ANONYMOUS)
            note_mapped(mapped, len, stack);
    }
    end(saved_errno);
    return mapped;
}

HOOK void *mmap64(void *addr, size_t len, int prot, int flags, int fd, off64_t offset) __attribute__((alias("mmap")));

HOOK int munmap(void *addr, size_t len)
{
    uint32_t stack;
    if (!begin(false, CALLER, &stack))
        return process.next.munmap(addr, len);
    int result = process.next.munmap(addr, len), saved_errno = errno;
    if (result == 0)
        note_unmapped(addr, len);
    end(saved_errno);
    return result;
}

HOOK void *mremap(void *addr, size_t old_len, size_t new_len, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    void *wanted = flags & MREMAP_FIXED ? va_arg(arguments, void *) : NULL;
    va_end(arguments);

    uint32_t stack;
    if (!begin(true, CALLER, &stack))
        return process.next.mremap(addr, old_len, new_len, flags, wanted);
    void *moved = process.next.mremap(addr, old_len, new_len, flags, wanted);
    int saved_errno = errno;
    if (moved != MAP_FAILED) {
        bool is_anonymous = ranges_find(&heap.mappings, (uintptr_t)addr) != NULL;
        if (!(flags & MREMAP_DONTUNMAP))
            note_unmapped(addr, old_len);
        note_unmapped(moved, new_len);
        if (is_anonymous)
            note_mapped(moved, new_len, stack);
    }
    end(saved_errno);
    return moved;
}
