#include "collect/preload/timer/timer.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <threads.h>
#include <time.h>
#include <unistd.h>

#include "collect/preload/core/modules.h"
#include "collect/preload/machine.h"
#include "collect/preload/timer/sigprof.h"
#include "collect/system/clock.h"

/* Room for the frames of clone and start_thread, which lie above a thread's first function. */
#define ROOT_FRAMES_BYTES 1024
#define LARGEST_FIRST_STACK ((uintptr_t)64 << 20)

extern void *__libc_stack_end;

struct thread_timer {
    bool is_armed;
    int id;
    uint64_t counted_ns; /* the CPU time that samples account for */
    struct range stack;  /* readable from any stack pointer within it to its end */
};

static _Thread_local struct thread_timer timer;

static struct {
    bool started;
    pthread_key_t key;
    char copy[SHARED_MAX_STACK_BYTES]; /* under the lock */
} state;

static void arm(void)
{
    struct timespec interval = clock_to_timespec(process.settings.interval_ns);
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGPROF, .sigev_value.sival_ptr = &state};
    event._sigev_un._tid = (pid_t)syscall(SYS_gettid);
    timer.counted_ns = clock_read(CLOCK_THREAD_CPUTIME_ID);
    timer.is_armed = syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &timer.id) == 0;
    if (!timer.is_armed || syscall(SYS_timer_settime, timer.id, 0, &(struct itimerspec){interval, interval}, NULL) != 0)
        channel_report(&process.channel, PROBLEM_NO_TIMER);
    sigprof_unblock();
}

static void disarm(void *unused)
{
    (void)unused;
    if (timer.is_armed && getpid() == process.pid)
        syscall(SYS_timer_delete, timer.id);
    timer.is_armed = false;
}

/* The end of a coroutine's or a signal's stack is not known, so the kernel finds it. If it refuses, the rest of the
 * page is all that is sure to be there. */
static size_t copy_foreign_stack(uintptr_t sp, size_t size)
{
    struct iovec local = {state.copy, size}, remote = {(void *)sp, size};
    long copied = syscall(SYS_process_vm_readv, process.pid, &local, 1L, &remote, 1L, 0L);
    if (copied >= 0 || errno == EFAULT)
        return copied > 0 ? (size_t)copied : 0;
    size_t rest = machine_page_up(sp) - sp;
    size = rest < size ? rest : size;
    memcpy(state.copy, (const void *)sp, size);
    return size;
}

static void send_sample(const ucontext_t *context, uint64_t cpu_ns)
{
    struct machine_registers registers;
    machine_read_context(&registers, context);
    if (modules_have_changed() || !modules_cover(registers.pc))
        modules_publish(NULL);

    struct message_tick tick = {.time = clock_read(CLOCK_MONOTONIC), .cpu_ns = cpu_ns};
    tick.tid = (uint32_t)syscall(SYS_gettid);
    prctl(PR_GET_NAME, tick.name);
    memcpy(tick.registers, registers.words, sizeof tick.registers);
    size_t size = process.settings.stack_bytes, used = timer.stack.end - registers.sp;
    if (range_holds(timer.stack, registers.sp))
        channel_send_tick(&process.channel, &tick, (const void *)registers.sp, used < size ? used : size);
    else
        channel_send_tick(&process.channel, &tick, state.copy, copy_foreign_stack(registers.sp, size));
}

/* The kernel looks at CPU timers only on its tick, so a sample weighs the time that has passed, not the interval. */
bool timer_handle(const siginfo_t *info, void *context)
{
    if (info->si_code != SI_TIMER || info->si_value.sival_ptr != &state)
        return false;
    int saved_errno = errno;
    uint64_t now = clock_read(CLOCK_THREAD_CPUTIME_ID), passed = now - timer.counted_ns;
    timer.counted_ns = now;
    if (channel_is_closed(&process.channel)) {
        disarm(NULL);
    } else if (!channel_is_paused(&process.channel) && process_lock()) {
        send_sample(context, passed);
        process_unlock();
    }
    errno = saved_errno;
    return true;
}

/* A library's constructor may make a thread before ours has run. */
void timer_start(void)
{
    if (state.started)
        return;
    state.started = true;
    pthread_key_create(&state.key, disarm);
    sigprof_take_over();

    struct rlimit limit = {0};
    getrlimit(RLIMIT_STACK, &limit);
    timer.stack.end = (uintptr_t)__libc_stack_end;
    timer.stack.start = timer.stack.end - (limit.rlim_cur < LARGEST_FIRST_STACK ? limit.rlim_cur : LARGEST_FIRST_STACK);
    arm();
}

void timer_after_fork(void)
{
    arm();
}

struct thread_start {
    void *(*function)(void *);
    void *argument;
};

__attribute__((noinline)) static void begin_thread(void)
{
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        void *low = NULL;
        size_t size = 0;
        pthread_attr_getstack(&attributes, &low, &size);
        pthread_attr_destroy(&attributes);
        uintptr_t top = (uintptr_t)low + size, root = (uintptr_t)__builtin_frame_address(0) + ROOT_FRAMES_BYTES;
        timer.stack = (struct range){.start = (uintptr_t)low, .end = root < top ? root : top};
    }
    pthread_setspecific(state.key, &state);
    arm();
}

/* Ends in a jump, which leaves no frame of ours under the thread's function. */
static void *run_thread(void *argument)
{
    struct thread_start start = *(struct thread_start *)argument;
    free(argument);
    begin_thread();
    return start.function(start.argument);
}

HOOK int pthread_create(pthread_t *thread, const pthread_attr_t *attr, void *(*start_routine)(void *), void *arg)
{
    process_ensure_started();
    struct thread_start *start = process.settings.mode == MODE_TIMER ? malloc(sizeof *start) : NULL;
    if (!start)
        return process.next.pthread_create(thread, attr, start_routine, arg);
    timer_start();
    *start = (struct thread_start){start_routine, arg};
    int result = process.next.pthread_create(thread, attr, run_thread, start);
    if (result != 0)
        free(start);
    return result;
}

/* glibc's own goes past pthread_create's hook. Its threads are POSIX threads whose result is cut to an int. */
HOOK int thrd_create(thrd_t *thr, thrd_start_t func, void *arg)
{
    int result = pthread_create(thr, NULL, (void *(*)(void *))(void (*)(void))func, arg);
    return result == 0 ? thrd_success : result == ENOMEM ? thrd_nomem : thrd_error;
}
