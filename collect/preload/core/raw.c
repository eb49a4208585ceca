#include "collect/preload/core/raw.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "collect/preload/machine.h"

bool pages_grow(struct pages *pages, size_t size)
{
    size_t capacity = machine_page_up(size > 2 * pages->capacity ? size : 2 * pages->capacity + 1);
    long data = pages->data ? syscall(SYS_mremap, pages->data, pages->capacity, capacity, (long)MREMAP_MAYMOVE)
                            : syscall(SYS_mmap, NULL, capacity, (long)(PROT_READ | PROT_WRITE),
                                      (long)(MAP_PRIVATE | MAP_ANONYMOUS), -1L, 0L);
    if (data == -1 || data == 0)
        return false;
    *pages = (struct pages){(void *)data, capacity};
    return true;
}

void pages_deinit(struct pages *pages)
{
    if (pages->data)
        syscall(SYS_munmap, pages->data, pages->capacity);
    *pages = (struct pages){0};
}

int raw_open(const char *path, int flags)
{
    return (int)syscall(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC);
}

void raw_close(int fd)
{
    if (fd >= 0)
        syscall(SYS_close, fd);
}

bool raw_read_file(struct pages *pages, const char *path)
{
    int fd = raw_open(path, O_RDONLY);
    size_t size = 0;
    long count = -1;
    while (fd >= 0 && pages_reserve(pages, size + 4 * MACHINE_PAGE_BYTES)) {
        count = syscall(SYS_read, fd, (char *)pages->data + size, pages->capacity - size - 1);
        if (count <= 0) {
            ((char *)pages->data)[size] = '\0';
            break;
        }
        size += (size_t)count;
    }
    raw_close(fd);
    return count == 0;
}

void raw_sleep_ms(int count)
{
    int saved_errno = errno;
    syscall(SYS_nanosleep, &(struct timespec){count / 1000, count % 1000 * 1000000L}, NULL);
    errno = saved_errno;
}

/* The kernel reads the new mask before it rejects the request, and no sandbox forbids this call. */
bool raw_is_readable(uintptr_t address)
{
    return syscall(SYS_rt_sigprocmask, -1L, address, NULL, sizeof(uint64_t)) != 0 && errno == EINVAL;
}
