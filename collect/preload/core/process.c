#include "collect/preload/core/process.h"

#include <dlfcn.h>
#include <errno.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "collect/preload/core/initial_memory.h"
#include "collect/preload/core/modules.h"

/* Before glibc 2.34 dlsym asks for memory, and copes with getting none. */
static void *no_memory(size_t count, size_t size)
{
    (void)count, (void)size;
    return NULL;
}

struct process process = {.next.calloc = no_memory};
_Thread_local struct thread this_thread;

static pthread_mutex_t lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
/* In a page that the kernel clears in every child. Only our fork handler sets it again. */
static bool *is_announced;

bool process_is_recorded(void)
{
    return *is_announced;
}

bool process_lock(void)
{
    if (!process_is_recorded())
        return false;
    if (!this_thread.forking)
        pthread_mutex_lock(&lock);
    return true;
}

void process_unlock(void)
{
    if (!this_thread.forking)
        pthread_mutex_unlock(&lock);
}

#define FIND_NEXT(name) (process.next.name = (__typeof__(process.next.name))dlsym(RTLD_NEXT, #name))

static void find_next_functions(void)
{
    FIND_NEXT(free);
    FIND_NEXT(malloc);
    FIND_NEXT(calloc);
    FIND_NEXT(realloc);
    FIND_NEXT(memalign);
    FIND_NEXT(aligned_alloc);
    FIND_NEXT(posix_memalign);
    FIND_NEXT(malloc_usable_size);
    FIND_NEXT(mmap);
    FIND_NEXT(mremap);
    FIND_NEXT(munmap);
    FIND_NEXT(pthread_create);
    FIND_NEXT(sigaction);
    FIND_NEXT(pthread_sigmask);
    FIND_NEXT(sigprocmask);
    FIND_NEXT(signal);
    FIND_NEXT(__sysv_signal);
    FIND_NEXT(exit);
    FIND_NEXT(_exit);
}

static void announce(bool forked)
{
    *is_announced = true;
    process.pid = getpid();
    channel_begin_image(&process.channel, forked);
}

/* A sanitizer has its own hooks on the allocator, on signals and on the functions that the library itself calls. Those
 * that have, unlike UBSan, define this. */
extern size_t __sanitizer_get_heap_size(void) __attribute__((weak, visibility("default")));

/* AddressSanitizer would end a program in which it is not the first library. With hooks that only pass their calls on,
 * it has nothing to fear. */
HOOK const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}

static void attach(void)
{
    if (!channel_attach(&process.channel))
        return;
    if (__sanitizer_get_heap_size) {
        channel_report(&process.channel, PROBLEM_SANITIZER);
        return;
    }
    struct preload_settings settings = process.channel.shared->settings;
    if (settings.mode == MODE_LEAKS)
        initial_memory_note();
    struct pages page = {0};
    if (!pages_reserve(&page, sizeof *is_announced))
        return;
    madvise(page.data, page.capacity, MADV_WIPEONFORK);
    is_announced = page.data;

    process.library = modules_extent((uintptr_t)attach);
    process.loader = modules_extent(getauxval(AT_BASE));
    process.allocator = modules_extent((uintptr_t)process.next.malloc);
    announce(false);
    process.settings = settings;
    process.watches_heap = settings.mode == MODE_HEAP || settings.mode == MODE_LEAKS;
}

/* There is one thread, since making a second takes a hook. */
void process_start(void)
{
    int saved_errno = errno;
    process.started = true;
    /* Only once: this may be a free from within dlsym, which a further dlsym would repeat. */
    if (!process.next._exit)
        find_next_functions();
    /* A hook may be called before libc has set up the environment. The next one tries again. */
    if (environ)
        attach();
    else
        process.started = false;
    errno = saved_errno;
}

void process_after_fork(void)
{
    lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
    announce(true);
    modules_after_fork();
}
