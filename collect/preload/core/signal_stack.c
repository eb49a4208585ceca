#include "collect/preload/core/signal_stack.h"

#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collect/preload/core/process.h"
#include "collect/preload/machine.h"

/* Handlers of the program may run here too. Pages that are never touched cost nothing. */
#define STACK_BYTES ((size_t)256 << 10)
#define HANDLER_BYTES ((size_t)16 << 10)
#define AUXV_SIGNAL_FRAME_BYTES 51 /* AT_MINSIGSTKSZ */

static _Thread_local struct {
    stack_t ours, programs;
} stacks;

static int swap_stack(const stack_t *wanted, stack_t *old)
{
    return (int)syscall(SYS_sigaltstack, wanted, old);
}

static bool is_enough(const stack_t *stack)
{
    return !(stack->ss_flags & SS_DISABLE) && stack->ss_size >= HANDLER_BYTES + 2 * getauxval(AUXV_SIGNAL_FRAME_BYTES);
}

/* The lowest page is a guard. */
void signal_stack_init(void)
{
    struct pages pages = {0};
    if (stacks.ours.ss_sp || !pages_reserve(&pages, STACK_BYTES))
        return;
    syscall(SYS_mprotect, pages.data, MACHINE_PAGE_BYTES, (long)PROT_NONE);
    stacks.ours = (stack_t){.ss_sp = pages.data, .ss_size = pages.capacity};
    swap_stack(NULL, &stacks.programs);
    if (!is_enough(&stacks.programs))
        swap_stack(&stacks.ours, NULL);
}

/* The kernel refuses while the thread runs on it, and then it must stay. */
void signal_stack_deinit(void)
{
    struct pages pages = {stacks.ours.ss_sp, stacks.ours.ss_size};
    if (swap_stack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) == 0) {
        stacks.ours = (stack_t){0};
        pages_deinit(&pages);
    }
}

struct range signal_stack_extent(void)
{
    return (struct range){.start = (uintptr_t)stacks.ours.ss_sp,
                          .end = (uintptr_t)stacks.ours.ss_sp + stacks.ours.ss_size};
}

HOOK int sigaltstack(const stack_t *ss, stack_t *oss)
{
    stack_t old;
    if (!stacks.ours.ss_sp)
        return swap_stack(ss, oss);
    /* The kernel judges the request, with no signal in between. */
    sigset_t all, mask;
    sigfillset(&all);
    process.next.pthread_sigmask(SIG_SETMASK, &all, &mask);
    int result = swap_stack(ss, &old);
    if (result == 0 && old.ss_sp == stacks.ours.ss_sp) {
        int in_use = old.ss_flags & SS_ONSTACK;
        old = stacks.programs;
        old.ss_flags |= old.ss_sp ? in_use : 0;
    }
    if (result == 0 && ss && !is_enough(ss))
        swap_stack(&stacks.ours, &stacks.programs);
    process.next.pthread_sigmask(SIG_SETMASK, &mask, NULL);
    if (result == 0 && oss)
        *oss = old;
    return result;
}
