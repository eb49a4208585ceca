#include "collect/preload/leaks/exec_hooks.h"

#include <dlfcn.h>
#include <errno.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collect/preload/core/process.h"

typedef __typeof__(posix_spawn) spawner;

static struct {
    __typeof__(execve) *execve, *execvpe;
    __typeof__(fexecve) *fexecve;
    spawner *posix_spawn, *posix_spawnp;
    __typeof__(system) *system;
    __typeof__(popen) *popen;
} next;

#define FIND_NEXT(name) (next.name = (__typeof__(next.name))dlsym(RTLD_NEXT, #name))

void exec_hooks_find_next(void)
{
    if (next.popen)
        return;
    FIND_NEXT(execve);
    FIND_NEXT(execvpe);
    FIND_NEXT(fexecve);
    FIND_NEXT(posix_spawn);
    FIND_NEXT(posix_spawnp);
    FIND_NEXT(system);
    FIND_NEXT(popen);
}

/* Every hook begins with this. */
static bool is_watched(void)
{
    process_ensure_started();
    exec_hooks_find_next();
    return process_checks_leaks() && !this_thread.inside;
}

static uint32_t count_images(void)
{
    return is_watched() ? atomic_load(&process.channel.shared->image_count) : 0;
}

static void tell(enum message_kind kind, pid_t pid, const char *path, uint32_t earlier_images)
{
    if (!is_watched())
        return;
    int saved_errno = errno;
    struct message_exec message = {.pid = (uint32_t)pid, .earlier_images = earlier_images};
    const char *name = path ? basename(path) : "";
    memcpy(message.name, name, strnlen(name, sizeof message.name - 1));
    this_thread.inside = true;
    channel_send(&process.channel, kind, 0, &message, sizeof message);
    this_thread.inside = false;
    errno = saved_errno;
}

static void begin_exec(const char *path)
{
    tell(MESSAGE_EXEC, getpid(), path, count_images());
}

static int fail_exec(int result)
{
    tell(MESSAGE_EXEC_FAILED, getpid(), NULL, 0);
    return result;
}

HOOK int execve(const char *path, char *const argv[], char *const envp[])
{
    begin_exec(path);
    return fail_exec(next.execve(path, argv, envp));
}

HOOK int execvpe(const char *file, char *const argv[], char *const envp[])
{
    begin_exec(file);
    return fail_exec(next.execvpe(file, argv, envp));
}

HOOK int fexecve(int fd, char *const argv[], char *const envp[])
{
    begin_exec(argv[0]);
    return fail_exec(next.fexecve(fd, argv, envp));
}

HOOK int execveat(int fd, const char *path, char *const argv[], char *const envp[],
                  int flags); // NOLINT: old headers lack it
int execveat(int fd, const char *path, char *const argv[], char *const envp[], int flags)
{
    begin_exec(*path ? path : argv[0]);
    return fail_exec((int)syscall(SYS_execveat, fd, path, argv, envp, flags));
}

/* libc's other forms go past those hooks. */

HOOK int execv(const char *path, char *const argv[])
{
    return execve(path, argv, environ);
}

HOOK int execvp(const char *file, char *const argv[])
{
    return execvpe(file, argv, environ);
}

static int exec_list(__typeof__(execve) *exec, const char *path, const char *first, va_list rest, bool has_environment)
{
    size_t count = 1;
    va_list counted;
    va_copy(counted, rest);
    for (const char *word = first; word; word = va_arg(counted, const char *))
        count++;
    va_end(counted);
    char **words = __builtin_alloca(count * sizeof *words); /* the child of a vfork may not allocate */
    words[0] = (char *)(uintptr_t)first;
    for (size_t i = 1; i < count; i++)
        words[i] = va_arg(rest, char *);
    return exec(path, words, has_environment ? va_arg(rest, char **) : environ);
}

#define DEFINE_LIST_FORM(name, exec, has_environment)                                                                  \
    HOOK int name(const char *path, const char *arg, ...)                                                              \
    {                                                                                                                  \
        va_list rest;                                                                                                  \
        va_start(rest, arg);                                                                                           \
        int result = exec_list(exec, path, arg, rest, has_environment);                                                \
        va_end(rest);                                                                                                  \
        return result;                                                                                                 \
    }

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): one macro makes several functions
DEFINE_LIST_FORM(execl, execve, false)
DEFINE_LIST_FORM(execle, execve, true)
DEFINE_LIST_FORM(execlp, execvpe, false)

#define DEFINE_SPAWN(name)                                                                                             \
    HOOK int name(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,                             \
                  const posix_spawnattr_t *attributes, char *const argv[], char *const envp[])                         \
    {                                                                                                                  \
        if (!is_watched())                                                                                             \
            return next.name(pid, path, actions, attributes, argv, envp);                                              \
        pid_t own = 0, *child = pid ?: &own;                                                                           \
        uint32_t earlier_images = count_images();                                                                      \
        int result = next.name(child, path, actions, attributes, argv, envp);                                          \
        if (result == 0)                                                                                               \
            tell(MESSAGE_EXEC, *child, path, earlier_images);                                                          \
        return result;                                                                                                 \
    }

DEFINE_SPAWN(posix_spawn)
DEFINE_SPAWN(posix_spawnp)
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

/* These two keep the shell's pid to themselves. The shell has the library unless the environment has lost it. */
static void begin_shell(void)
{
    const char *preloaded = is_watched() && getenv(SHARED_VARIABLE) ? getenv("LD_PRELOAD") : NULL;
    if (!preloaded || !strstr(preloaded, process.channel.shared->library_path))
        tell(MESSAGE_EXEC, 0, "sh", 0);
}

HOOK int system(const char *command)
{
    begin_shell();
    return next.system(command);
}

HOOK FILE *popen(const char *command, const char *modes)
{
    begin_shell();
    return next.popen(command, modes);
}
