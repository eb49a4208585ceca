#include "collect/preload/timer/timer.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#include "collect/preload/core/modules.h"
#include "collect/preload/machine.h"
#include "collect/preload/timer/pace.h"
#include "collect/preload/timer/sigprof.h"
#include "collect/system/clock.h"

/* Room for the frames of clone and start_thread, which lie above a thread's first function. */
#define ROOT_FRAMES_BYTES 1024
#define LARGEST_FIRST_STACK ((uintptr_t)64 << 20)

extern void *__libc_stack_end;

struct thread_timer {
    uint64_t counted_ns; /* the CPU time that samples account for */
    struct range stack;  /* readable from any stack pointer within it to its end */
};

static _Thread_local struct thread_timer timer;

static char stack_copy[SHARED_MAX_STACK_BYTES]; /* under the lock */

static void arm(void)
{
    timer.counted_ns = clock_read(CLOCK_THREAD_CPUTIME_ID);
    if (!pace_start())
        channel_report(&process.channel, PROBLEM_NO_TIMER);
    sigprof_unblock();
}

/* The end of a coroutine's or a signal's stack is not known, so the kernel finds it. If it refuses, the rest of the
 * page is all that is sure to be there. */
static size_t copy_foreign_stack(uintptr_t sp, size_t size)
{
    struct iovec local = {stack_copy, size}, remote = {(void *)sp, size};
    long copied = syscall(SYS_process_vm_readv, process.pid, &local, 1L, &remote, 1L, 0L);
    if (copied >= 0 || errno == EFAULT)
        return copied > 0 ? (size_t)copied : 0;
    size_t rest = machine_page_up(sp) - sp;
    size = rest < size ? rest : size;
    memcpy(stack_copy, (const void *)sp, size);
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
        channel_send_tick(&process.channel, &tick, stack_copy, copy_foreign_stack(registers.sp, size));
}

/* A sample weighs the CPU time that has passed, which is seldom the interval. */
static void take_sample(const ucontext_t *context)
{
    uint64_t now = clock_read(CLOCK_THREAD_CPUTIME_ID), passed = now - timer.counted_ns;
    timer.counted_ns = now;
    if (!channel_is_paused(&process.channel) && process_lock()) {
        send_sample(context, passed);
        process_unlock();
    }
}

bool timer_handle(const siginfo_t *info, void *context)
{
    if (!pace_owns(info))
        return false;
    int saved_errno = errno;
    if (channel_is_closed(&process.channel))
        pace_stop();
    else if (pace_advance(info))
        take_sample(context);
    errno = saved_errno;
    return true;
}

void timer_start(void)
{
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

void timer_begin_thread(void)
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
    arm();
}

void timer_end_thread(void)
{
    pace_stop();
}
