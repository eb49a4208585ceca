#include "collect/engines/preloading/link.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "collect/engines/preloading/program.h"

#define LIBRARY_NAME "libflamepipe-preload.so"
#define FAST_DRAIN_NS (4 * NS_PER_MS)

/* Only `make static` defines these. */
extern const char preload_image[] __attribute__((weak)), preload_image_end[] __attribute__((weak));

static bool unpack_library(struct preload_link *link, struct buffer *path, struct error *error)
{
    ssize_t size = preload_image_end - (const char *)preload_image;
    link->library_fd = memfd_create(LIBRARY_NAME, MFD_CLOEXEC);
    if (link->library_fd < 0 || write(link->library_fd, preload_image, (size_t)size) != size)
        return error_system(error, errno, "cannot put " LIBRARY_NAME " in memory");
    buffer_format(path, "/proc/%d/fd/%d", getpid(), link->library_fd);
    return true;
}

static bool find_library(struct buffer *path, struct error *error)
{
    char own[PATH_MAX];
    ssize_t size = readlink("/proc/self/exe", own, sizeof own);
    if (size <= 0)
        return error_system(error, errno, "cannot read /proc/self/exe (mount /proc)");
    struct span folder = {own, (size_t)size};
    for (int level = 0; level < 2 && folder.size; level++)
        folder.size -= span_basename(folder).size + 1;
    buffer_format(path, "%.*s/lib/" LIBRARY_NAME, SPAN_ARGS(folder));
    if (access(buffer_text(path), R_OK) != 0)
        return error_set(error,
                         "%s is missing (build or install flamepipe again; the library is for x86-64 and aarch64)",
                         buffer_text(path));
    return true;
}

/* musl's loader would take the library, miss glibc's functions and refuse to start the program. But it passes in
 * silence over a file that it cannot find, and only glibc's expands $LIB. So where musl is installed, the path takes a
 * detour. */
static const char *detour_for_musl(void)
{
    glob_t loaders;
    bool has_musl = glob("/lib/ld-musl-*", 0, NULL, &loaders) == 0;
    globfree(&loaders);
    return has_musl ? "/$LIB/../../../.." : "";
}

/* Ours comes first, so that an allocator which the user preloads is the one behind the hooks. */
static bool set_preload(struct preload_link *link, struct error *error)
{
    CLEANUP(buffer_deinit) struct buffer path = {0};
    if (!(preload_image ? unpack_library(link, &path, error) : find_library(&path, error)))
        return false;
    /* LD_PRELOAD has no way to quote its separators. */
    if (strpbrk(buffer_text(&path), " :$")) {
        link->library_fd = open(buffer_text(&path), O_RDONLY | O_CLOEXEC);
        path.size = 0;
        buffer_format(&path, "/proc/%d/fd/%d", getpid(), link->library_fd);
    }
    snprintf(link->shared->library_path, sizeof link->shared->library_path, "%s", buffer_text(&path));
    CLEANUP(buffer_deinit) struct buffer value = {0};
    buffer_format(&value, "%s%s", detour_for_musl(), buffer_text(&path));
    const char *others = getenv("LD_PRELOAD");
    if (others && *others)
        buffer_format(&value, ":%s", others);
    target_set_variable(link->run->target, "LD_PRELOAD", buffer_text(&value));
    return true;
}

static void init_robust_mutex(pthread_mutex_t *mutex)
{
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(mutex, &attributes);
    pthread_mutexattr_destroy(&attributes);
}

static bool create_shared(struct preload_link *link, struct preload_settings settings, struct error *error)
{
    char name[64], value[128];
    snprintf(name, sizeof name, "flamepipe-%d-%" PRIu64, getpid(), loop_now());
    link->memory_fd = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    void *memory = MAP_FAILED;
    if (link->memory_fd >= 0 && ftruncate(link->memory_fd, sizeof *link->shared) == 0 &&
        fcntl(link->memory_fd, F_ADD_SEALS, F_SEAL_SHRINK) == 0)
        memory = mmap(NULL, sizeof *link->shared, PROT_READ | PROT_WRITE, MAP_SHARED, link->memory_fd, 0);
    if (memory == MAP_FAILED)
        return error_system(error, errno, "cannot make memory to share with the program");

    link->shared = memory;
    link->shared->version = SHARED_VERSION;
    link->shared->settings = settings;
    preload_link_set_paused(link, link->run->paused);
    init_robust_mutex(&link->shared->writer);
    init_robust_mutex(&link->shared->reader);
    pthread_mutex_lock(&link->shared->reader);
    snprintf(value, sizeof value, "/proc/%d/fd/%d:%s", getpid(), link->memory_fd, name);
    target_set_variable(link->run->target, SHARED_VARIABLE, value);
    return true;
}

bool preload_link_prepare(struct preload_link *link, struct run *run, struct preload_settings settings,
                          preload_link_receiver *receive, void *context, struct error *error)
{
    *link =
        (struct preload_link){.run = run, .memory_fd = -1, .library_fd = -1, .receive = receive, .context = context};
    if (run->target->scope != SCOPE_PROGRAM)
        return error_set(error, "flamepipe's library cannot be loaded into a running process (let collect start it)");
    return program_takes_preload(run->target->command[0], error) && create_shared(link, settings, error) &&
           set_preload(link, error);
}

void preload_link_deinit(struct preload_link *link)
{
    if (link->shared) {
        atomic_store(&link->shared->closed, true);
        pthread_mutex_unlock(&link->shared->reader);
        munmap(link->shared, sizeof *link->shared);
    }
    if (link->run && link->memory_fd >= 0)
        close(link->memory_fd);
    if (link->run && link->library_fd >= 0)
        close(link->library_fd);
    buffer_deinit(&link->taken);
    *link = (struct preload_link){0};
}

static size_t least_payload(uint32_t kind)
{
    switch (kind) {
    case MESSAGE_START:
        return sizeof(struct message_start);
    case MESSAGE_ALLOCATE:
    case MESSAGE_FREE:
        return sizeof(struct message_block);
    case MESSAGE_LEAK:
        return sizeof(struct message_leak);
    case MESSAGE_EXEC:
    case MESSAGE_EXEC_FAILED:
        return sizeof(struct message_exec);
    case MESSAGE_TICK:
        return sizeof(struct message_tick);
    default:
        return 0;
    }
}

/* A program with a memory error may have written anything here. */
static bool deliver(struct preload_link *link, struct span rest)
{
    while (rest.size) {
        const struct message *message = (const struct message *)rest.data;
        if (rest.size < sizeof *message || message_padded(message->size) > rest.size - sizeof *message ||
            message->kind > MESSAGE_TICK || message->size < least_payload(message->kind))
            return false;
        if (message->kind == MESSAGE_START)
            link->program_has_started = true;
        link->receive(link->context, message, (struct span){(const char *)(message + 1), message->size});
        rest = span_after(rest, sizeof *message + message_padded(message->size));
    }
    return true;
}

void preload_link_drain(struct preload_link *link)
{
    struct shared *shared = link->shared;
    uint64_t size = atomic_load_explicit(&shared->head, memory_order_acquire) - link->tail;
    if (size == 0 || link->is_damaged)
        return;
    if (size <= SHARED_RING_BYTES) {
        size_t at = link->tail % SHARED_RING_BYTES, room = SHARED_RING_BYTES - at, first = size < room ? size : room;
        link->taken.size = 0;
        buffer_append(&link->taken, shared->ring + at, first);
        buffer_append(&link->taken, shared->ring, size - first);
        link->tail += size;
        atomic_store_explicit(&shared->tail, link->tail, memory_order_release);
    }
    link->is_damaged = size > SHARED_RING_BYTES || !deliver(link, buffer_span(&link->taken));
    if (link->is_damaged)
        atomic_store(&shared->closed, true);
}

static void on_timer(void *context)
{
    preload_link_drain(context);
}

void preload_link_drain_often(struct preload_link *link)
{
    loop_add_timer(link->run->loop, loop_now(), FAST_DRAIN_NS, on_timer, link);
}

void preload_link_set_paused(struct preload_link *link, bool paused)
{
    atomic_store(&link->shared->paused, paused);
}

static void warn_of_problems(const struct preload_link *link, uint32_t problems)
{
    static const struct {
        enum preload_problem problem;
        const char *text;
    } warnings[] = {
        {PROBLEM_OWN_MALLOC, "a program has its own malloc linked in, so its allocations are not seen; link it with "
                             "the system's allocator, or with a shared one"},
        {PROBLEM_NO_MEMORY, "the library ran out of memory for its tables, so some blocks are not counted"},
        {PROBLEM_NO_MAPS, "a process could not read /proc/self/maps, so code that it loaded later has no names"},
        {PROBLEM_NO_TIMER, "some threads got no timer and are not sampled; raise ulimit -i"},
        {PROBLEM_UNSTOPPED, "a thread did not stop, so its process was not checked for leaks"},
        {PROBLEM_SANITIZER,
         "a program that is built with a sanitizer was left alone, and is not recorded; build it without -fsanitize"},
        {PROBLEM_OTHER_VERSION, LIBRARY_NAME " is from another version of flamepipe; build or install it again"},
    };
    for (size_t i = 0; i < COUNT_OF(warnings); i++)
        if (problems & warnings[i].problem)
            diagnostics_warn(link->run->diagnostics, "%s", warnings[i].text);
}

bool preload_link_close(struct preload_link *link, struct error *error)
{
    const char *program = link->run->target->command[0];
    loop_remove_timer(link->run->loop, on_timer, link);
    atomic_store(&link->shared->closed, true);
    preload_link_drain(link);
    warn_of_problems(link, atomic_load(&link->shared->problems));
    if (link->is_damaged)
        return error_set(error, "%s overwrote the memory that it shares with collect, so the recording ends early",
                         program);
    if (!link->program_has_started)
        return error_set(error,
                         "%s did not load " LIBRARY_NAME ", so nothing was recorded; it must be linked "
                         "dynamically with glibc, and not be setuid",
                         program);
    return true;
}
