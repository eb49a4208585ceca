#include "collect/preload/timer/waiting_hooks.h"

#include <dlfcn.h>

#include "collect/preload/core/process.h"
#include "collect/preload/timer/pace.h"

/* clang-format off */
#define SLEEPS(ROW) ROW(nanosleep) ROW(clock_nanosleep) ROW(usleep)
#define WAITS(ROW)                                                                                                     \
    ROW(sleep) ROW(thrd_sleep) ROW(pause) ROW(sigsuspend) ROW(sigtimedwait) ROW(sigwaitinfo)                           \
    ROW(poll) ROW(__poll_chk) ROW(ppoll) ROW(__ppoll_chk) ROW(select) ROW(pselect)                                     \
    ROW(epoll_wait) ROW(epoll_pwait) ROW(epoll_pwait2) ROW(aio_suspend) ROW(aio_suspend64)                             \
    ROW(sem_timedwait) ROW(sem_clockwait) ROW(semop) ROW(semtimedop) ROW(msgrcv) ROW(msgsnd)                           \
    ROW(accept) ROW(accept4) ROW(connect) ROW(ioctl) ROW(tcdrain)                                                      \
    ROW(read) ROW(__read_chk) ROW(readv) ROW(pread) ROW(pread64) ROW(getrandom)                                        \
    ROW(recv) ROW(__recv_chk) ROW(recvfrom) ROW(__recvfrom_chk) ROW(recvmsg) ROW(recvmmsg)                             \
    ROW(write) ROW(writev) ROW(send) ROW(sendto) ROW(sendmsg) ROW(sendmmsg)                                            \
    ROW(sendfile) ROW(sendfile64) ROW(splice) ROW(vmsplice) ROW(tee) ROW(copy_file_range)
/* clang-format on */

/* Each takes at most six words and returns one, so one type passes them all on. */
typedef long call(long a, long b, long c, long d, long e, long f);

#define INDEX(name) INDEX_##name,
#define NAME(name) #name,
enum {
    SLEEPS(INDEX) WAITS(INDEX) CALL_COUNT
};
static const char *const names[] = {SLEEPS(NAME) WAITS(NAME)};
static call *next[CALL_COUNT];

static call *next_call(size_t index)
{
    if (UNLIKELY(!next[index]))
        next[index] = (call *)dlsym(RTLD_NEXT, names[index]);
    return next[index];
}

void waiting_hooks_find_next(void)
{
    for (size_t i = 0; i < CALL_COUNT; i++)
        next_call(i);
}

#define DEFINE_SLEEP(name)                                                                                             \
    HOOK call hook_##name __asm__(#name);                                                                              \
    long hook_##name(long a, long b, long c, long d, long e, long f)                                                   \
    {                                                                                                                  \
        pace_before_sleep();                                                                                           \
        long result = next_call(INDEX_##name)(a, b, c, d, e, f);                                                       \
        pace_after_sleep();                                                                                            \
        return result;                                                                                                 \
    }

#define DEFINE_WAIT(name)                                                                                              \
    HOOK call hook_##name __asm__(#name);                                                                              \
    long hook_##name(long a, long b, long c, long d, long e, long f)                                                   \
    {                                                                                                                  \
        pace_before_wait();                                                                                            \
        return next_call(INDEX_##name)(a, b, c, d, e, f);                                                              \
    }

SLEEPS(DEFINE_SLEEP)
WAITS(DEFINE_WAIT)
