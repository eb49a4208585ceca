/* The hooks on mmap. Under --heap-mmap each anonymous mapping counts in full, and under --leaks it is a root: language
 * runtimes keep their objects there. The lock is held over the system call, so the table changes in the kernel's order.
 */
#include <errno.h>
#include <stdarg.h>
#include <sys/mman.h>

#include "collect/preload/heap.h"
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

HOOK void *mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
    /* A mapping without access only reserves addresses, but it may become a root by mprotect. */
    uint32_t stack;
    if (!begin((flags & MAP_ANONYMOUS) && protection != PROT_NONE, CALLER, &stack))
        return process.next.mmap(address, size, protection, flags, fd, offset);
    void *mapped = process.next.mmap(address, size, protection, flags, fd, offset);
    int saved_errno = errno;
    if (mapped != MAP_FAILED) {
        note_unmapped(mapped, size);
        if (flags & MAP_ANONYMOUS)
            note_mapped(mapped, size, stack);
    }
    end(saved_errno);
    return mapped;
}

HOOK void *mmap64(void *address, size_t size, int protection, int flags, int fd, off64_t offset)
    __attribute__((alias("mmap")));

HOOK int munmap(void *address, size_t size)
{
    uint32_t stack;
    if (!begin(false, CALLER, &stack))
        return process.next.munmap(address, size);
    int result = process.next.munmap(address, size), saved_errno = errno;
    if (result == 0)
        note_unmapped(address, size);
    end(saved_errno);
    return result;
}

HOOK void *mremap(void *address, size_t old_size, size_t size, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    void *wanted = flags & MREMAP_FIXED ? va_arg(arguments, void *) : NULL;
    va_end(arguments);

    uint32_t stack;
    if (!begin(true, CALLER, &stack))
        return process.next.mremap(address, old_size, size, flags, wanted);
    void *moved = process.next.mremap(address, old_size, size, flags, wanted);
    int saved_errno = errno;
    if (moved != MAP_FAILED) {
        bool is_anonymous = ranges_find(&heap.mappings, (uintptr_t)address) != NULL;
        if (!(flags & MREMAP_DONTUNMAP))
            note_unmapped(address, old_size);
        note_unmapped(moved, size);
        if (is_anonymous)
            note_mapped(moved, size, stack);
    }
    end(saved_errno);
    return moved;
}
